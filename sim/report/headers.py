"""A table's columns in words."""

R_MEANS = (
    "r is the variance of the noise in a record, over the variance between players' true parameters. The larger it "
    "is, the more federating pays. A player is a hospital or site, and players count from 0."
)
_WORDS = {
    "n": "records (n)",
    "r": "noise / bias (r)",
    "se": "standard error",
    "z": "standard errors off (z)",
    "mu_e": "noise variance",
    "sigma2": "variance between players",
    "diff": "loss less the baseline's",
    "diff_se": "its standard error",
    "harmed": "share of replicates harmed",
    "no_theory": "no theory",
    "id": "claim",
    "instances": "games tried",
    "coarse_w": "coarse: weight on its own",
    "fine_own_share": "fine: share of its own",
    "fine_pool_weight": "fine: weight in the pool",
    "grand_status": "all together is",
    "local_status": "all alone is",
    "grand_deviation": "who would leave all together",
    "optimal_deviation": "who would leave the optimum",
    "stable_count": "stable partitions",
    "shapley": "Shapley share",
    "least_core": "least-core share",
    "receives": "receives (pays if negative)",
}


def header(column: str) -> str:
    return _WORDS.get(column, column.replace("_", " "))

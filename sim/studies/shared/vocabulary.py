"""The headers and colours of what several studies show."""

from sim.report.vocabulary import BLUE, GREEN, GREY, OLIVE, ORANGE, PALE, PINK, RED, SKY, YELLOW, Look, Vocabulary

SHARED_VOCABULARY = Vocabulary(
    headers={
        "n": "records (n)",
        "r": "noise / bias (r)",
        "se": "standard error",
        "mu_e": "noise variance",
        "sigma2": "variance between players",
        "diff": "loss less the baseline's",
        "diff_se": "its standard error",
        "stable_count": "stable partitions",
        "shapley": "Shapley share",
    },
    looks={
        "local": Look(GREY, "v"),
        "uniform": Look(ORANGE, "^"),
        # Coarse and fine federation often coincide.
        "coarse": Look(GREEN, "s", beneath=True),
        "fine": Look(BLUE, "o"),
        "coarse_estimated": Look(OLIVE, "D", beneath=True),
        "fine_estimated": Look(SKY, "P"),
        "pooled": Look(PINK),
        "fedavg": Look(RED),
        "grand": Look(ORANGE),
        "optimal": Look(GREEN),
        "worst stable": Look(RED),
        "alone": Look(PALE),
        "undecided": Look(YELLOW),
        "better": Look(BLUE),
        "worse": Look(RED),
    },
    glossary=(
        "r is the variance of the noise in a record, over the variance between players' true parameters. The larger "
        "it is, the more federating pays. A player is a hospital or site, and players count from 0."
    ),
)

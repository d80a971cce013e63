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
    axis_labels={
        "r": "r = noise variance / variance between players",
        "sigma2": "σ², the variance between players",
        "mu_e": "μ_e, the noise variance",
        "n": "player's size n (records)",
        "profile.players": "number of players",
        "profile.size": "each player's size (records)",
        "profile.spread": "imbalance: the spread of log size",
        "learner.alpha": "penalty (learner.alpha)",
        "fee": "fee for each partner",
        "max_size": "largest coalition allowed",
    },
    renamed={"measured_se": "se", "measured_theory": "theory"},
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
    identifying=("setup", "game", "task", "r", "method", "player", "site", "n", "arrangement"),
    deciding=("verdict", "comparison", "status", "matches", "price_of_anarchy"),
    near_bounds=("price_of_anarchy", "price_of_stability", "value", "bound", "highest error / ceiling"),
    glossary={
        "player": "A hospital or site. Players count from 0.",
        "r": "The noise in a record, over the variance between players. The larger it is, the more federating pays.",
        "local": "Each learns alone, from its own records.",
        "uniform": "All share one model: the average of their own, weighted by size.",
        "coarse": "Each blends its own model with that shared one.",
        "fine": "Each gives every member's model the weight that suits it best.",
        "pooled": "One model, fitted on everyone's records in one place.",
        "replicate": "One simulated set of players and their records.",
        "standard error": "How far a measured figure typically strays by chance.",
        "coalition": "A group that federates. In the grand coalition all are together.",
        "partition": "Who is with whom. [[0, 1], [2]] has players 0 and 1 together, and player 2 alone.",
        "individually stable": "Nobody would do better alone, or in another coalition that would have it.",
        "price of anarchy": "The cost of the worst outcome that nobody would leave, over the least possible cost.",
        "price of stability": "The same for the best outcome that nobody would leave.",
        "Shapley share": (
            "A fair share of what federating saves in all: what a member adds to the saving when it joins, averaged "
            "over every order of joining. A saving is in errors times records."
        ),
    },
)

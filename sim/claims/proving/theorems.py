"""Which theorems of proofs/Statements.v say what each built-in claim says.

proofs/check.py reads this file, and fails unless Coq has checked every theorem that is named here.
"""

COMMAND = "python proofs/check.py"

THEOREMS = {
    "stability.equal_sizes": ("equal_sizes",),
    "stability.coarse_grand": ("coarse_grand",),
    "stability.fine_grand": ("fine_grand",),
    "stability.large_core": ("large_core",),
    "stability.small_core": ("small_core",),
    "stability.coarse_equal": ("coarse_equal",),
    "stability.fine_only_core": ("fine_only_core",),
    "stability.third_r": ("third_r",),
    "optimal.greedy": ("greedy_is_optimal",),
    "optimal.join_equivalence": ("join_equivalence",),
    "optimal.swap": ("swap",),
    "optimal.monotone_join": ("monotone_join",),
    "optimal.monotone_leave": ("monotone_leave",),
    "anarchy.nine": ("nine", "core_nine"),
    "anarchy.three_halves": ("three_halves",),
    "anarchy.tight": ("tight",),
    "anarchy.core_three_halves": ("core_three_halves", "core_tight"),
    "payments.core": ("side_payments", "greedy_is_optimal"),
    "fairness.egalitarian": ("egalitarian",),
    "fairness.tight": ("egalitarian_tight",),
    "fairness.modular": ("modular",),
    "fairness.local_proportional": ("local_proportional",),
    "fairness.fine_subproportional": ("fine_subproportional",),
    "fairness.rational_subproportional": ("rational_subproportional",),
    "conjecture.payments": ("side_payments", "greedy_is_optimal"),
}

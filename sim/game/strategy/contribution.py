"""How many records m equal players collect in all, under uniform federation, if a record takes the effort c.

Sizes are taken as real numbers here. With σ² = 0 this is the setting of Chen, Zhu and Kandasamy, *Mechanism Design for
Collaborative Normal Mean Estimation*, NeurIPS 2023.
"""

import math


def total_at_equilibrium(players: int, mu_e: float, sigma2: float, effort: float) -> float:
    """The N of the symmetric equilibrium, which solves c = μ_e/N² + 2σ²·(m − 1)/(m·N)."""
    pull = sigma2 * (players - 1) / players
    return (pull + math.sqrt(pull**2 + effort * mu_e)) / effort


def total_at_optimum(players: int, mu_e: float, effort: float) -> float:
    """N = √(m·μ_e/c), at any σ²."""
    return math.sqrt(players * mu_e / effort)

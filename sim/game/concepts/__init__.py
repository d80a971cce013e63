"""What a game's questions are about: notions of stability, costs, dynamics, fairness, and their limits."""

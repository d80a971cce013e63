"""A game from a loss of your own: FedCollab's.

The loss is from Bao, Wang, Wu and He, *Optimizing the Collaboration Structure in Cross-Silo Federated Learning*, ICML
2023. Client i in the coalition S loses C/√N + Σ (n_j/N)·D_ij over the members j, where N is their total size and D_ij
the distance between two clients' data. The distances here are made up: the clients stand in two groups on a line.

    sharesim study=game loss=examples/fedcollab.py:loss loss.c=[2,10,40] sizes=[900,900,40,40,40,40] cost=unweighted
"""

from typing import Any

import numpy as np

PLACES = np.array([0.0, 0.1, 0.05, 0.6, 0.7, 0.65])
DISTANCES = abs(PLACES[:, None] - PLACES)


def loss(coalition: tuple[int, ...], sizes: Any, c: float = 10.0) -> Any:
    members = list(coalition)
    n = sizes[members]
    return c / np.sqrt(n.sum()) + DISTANCES[members][:, members] @ n / n.sum()

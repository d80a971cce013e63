"""A plain brute force in fractions, written from the definitions and sharing no code with the product."""

from fractions import Fraction
from functools import cache
from itertools import combinations


def partitions(players):
    if not players:
        yield ()
        return
    first, rest = players[0], players[1:]
    for size in range(len(rest) + 1):
        for partners in combinations(rest, size):
            for others in partitions([i for i in rest if i not in partners]):
                yield ((first, *partners), *others)


class Brute:
    def __init__(self, sizes, r, method="uniform", dim=None, cost="weighted"):
        self.sizes, self.method, self.kind, self.bias = sizes, method, cost, Fraction(dim or 1)
        self.local = [Fraction(r) * dim / (n - dim - 1) if dim else Fraction(r) / n for n in sizes]
        self.players = list(range(len(sizes)))
        self.error = cache(self._error)

    def _of_weights(self, j, v):
        gaps = sum((weight - (i == j)) ** 2 for i, weight in v.items())
        return sum(weight**2 * self.local[i] for i, weight in v.items()) + self.bias * gaps

    def _error(self, j, coalition):
        if self.method == "local" or len(coalition) == 1:
            return self.local[j]
        if self.method == "uniform":
            total = sum(self.sizes[i] for i in coalition)
            return self._of_weights(j, {i: Fraction(self.sizes[i], total) for i in coalition})
        p = {
            i: 1 / (self.bias + self.local[i]) if self.method == "fine" else Fraction(self.sizes[i])
            for i in coalition
            if i != j
        }
        # The error is a parabola in the player's own share, so three points give its least value.
        low, middle, high = (
            self._of_weights(j, {j: s} | {i: (1 - s) * p[i] / sum(p.values()) for i in p}) for s in (-1, 0, 1)
        )
        return middle - (high - low) ** 2 / (8 * (high + low - 2 * middle))

    def errors(self, partition):
        return [self.error(i, next(c for c in partition if i in c)) for i in self.players]

    def cost(self, partition):
        errors = self.errors(partition)
        if self.kind == "worst_off":
            return max(errors)
        weights = self.sizes if self.kind == "weighted" else [1] * len(errors)
        return sum(w * e for w, e in zip(weights, errors, strict=True)) / sum(weights)

    def is_stable(self, partition, notion):
        now = self.errors(partition)
        if notion in ("core", "strict_core"):
            for group in (g for size in self.players for g in combinations(self.players, size + 1)):
                gains = [now[i] - self.error(i, group) for i in group]
                if min(gains) > 0 or (notion == "strict_core" and min(gains) == 0 < max(gains)):
                    return False
            return True
        for i in self.players:
            for hosts in [(), *(c for c in partition if i not in c and notion != "rational")]:
                group = tuple(sorted((i, *hosts)))
                welcome = notion == "nash" or all(self.error(h, group) <= now[h] for h in hosts)
                if self.error(i, group) < now[i] and welcome:
                    return False
        return True

    def stable(self, notion):
        return [p for p in partitions(self.players) if self.is_stable(p, notion)]

    def optimal(self):
        return min(partitions(self.players), key=self.cost)

    def least_cost(self):
        return self.cost(self.optimal())


class BruteTable:
    """`table` maps each coalition that can form to its members' errors. `wants` is what a member minimises."""

    def __init__(self, sizes, table, wants):
        self.sizes, self.table, self.players = sizes, table, list(range(len(sizes)))
        self.value = cache(lambda i, c: wants(i, dict(zip(c, table[c], strict=True))))
        self.partitions = [p for p in partitions(self.players) if all(c in table for c in p)]

    def total(self, partition):
        return sum(self.sizes[i] * error for c in partition for i, error in zip(c, self.table[c], strict=True))

    def is_stable(self, partition, notion):
        now = {i: self.value(i, c) for c in partition for i in c}
        gains = {c: {i: now[i] - self.value(i, c) for i in c} for c in self.table}
        if notion in ("core", "strict_core"):
            ends = [(min(g.values()), max(g.values())) for g in gains.values()]
            return not any(low > 0 or (notion == "strict_core" and low == 0 < high) for low, high in ends)
        for i in self.players:
            for hosts in [(), *(c for c in partition if i not in c and notion != "rational")]:
                found = gains.get(tuple(sorted((i, *hosts))), {i: 0})
                if found[i] > 0 and (notion == "nash" or min(found.values()) >= 0):
                    return False
        return True

    def saving(self, members):
        totals = (self.total(p) for p in partitions(sorted(members)) if all(c in self.table for c in p))
        return self.total([(i,) for i in members]) - min(totals)

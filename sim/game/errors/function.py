"""Errors from a user's function of a coalition. They may be any losses, also negative ones."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

from gmpy2 import mpq

from sim.game.errors.interface import Errors, some_coalitions
from sim.model.partition import Coalition
from sim.model.scale import Scale
from sim.model.sizes import Sizes
from sim.model.traits import Traits, traits_named_by
from sim.support import plugins
from sim.support.checks import Code, InputError, UsersFunction
from sim.support.exact_calls import NumbersFunction, Returned
from sim.support.exactness import Rounding
from sim.support.identity import stored_as
from sim.support.labels import settings_label
from sim.theory.errors import as_array

LossSpec = Code | Mapping[str, object]
# So many coalitions' fractions are kept, which is all of them for 16 players.
_MOST_KEPT = 2**16


@stored_as("Loss")
@dataclass(frozen=True)
class Loss:
    """A user's function of a coalition, with its settings bound."""

    code: UsersFunction
    name: str

    @property
    def who(self) -> str:
        return f"loss {self.name}"

    @property
    def settings(self) -> dict[str, object]:
        """Those that were given."""
        return plugins.keywords_of(self.code)

    @property
    def full_name(self) -> str:
        return f"{self.name} {settings_label(self.settings)}".strip()

    def names(self, argument: str) -> bool:
        return argument in list(plugins.signature(self.code).parameters)[1:]

    @property
    def needs_r(self) -> bool:
        return self.names("r") and plugins.settings_of(self.code).get("r") is None

    def arguments(self, sizes: object, r: object) -> dict[str, object]:
        """Those of the two that it names. Without an r, it has its own default."""
        given = {"sizes": sizes, "r": r}
        return {name: value for name, value in given.items() if value is not None and self.names(name)}


def resolve_loss(loss: object, settings: Mapping[str, object] | None = None) -> Loss:
    if isinstance(loss, Loss):
        return loss
    name, own = plugins.split(loss)
    if isinstance(name, str) and not plugins.is_place(name):
        raise InputError(f"loss must be your own function, as in loss=mine.py:{name}")
    code = plugins.resolve("loss", name, {}, own | dict(settings or {}))
    if not callable(code):
        raise InputError(f"loss {plugins.name_of(code)} is not a function of a coalition")
    return Loss(code, plugins.name_of(code))


class FunctionErrors(Errors):
    keeps_few = True
    may_be_negative = True

    def __init__(self, loss: Loss, sizes: Sizes, scale: Scale | None, traits: Traits) -> None:
        if scale is None and loss.needs_r:
            raise InputError(f"{loss.who} takes r, so give r")
        self.sizes = sizes
        r = None if scale is None else scale.exact_r
        arrays = traits.arrays(Fraction)
        named = loss.arguments(as_array(sizes, Fraction), r)
        named |= {name: arrays[name] for name in traits_named_by(loss.who, loss.code, arrays, 1)}
        self._losses = NumbersFunction(loss.who, loss.code, named)
        self._losses.settle_on([(0,), tuple(range(len(sizes)))])
        self._rounding = Rounding(self._sample)
        self._known: dict[Coalition, list[mpq]] = {}
        # A function that cannot be used at all is refused at once.
        self.of((0,))

    def of(self, coalition: Coalition) -> Sequence[mpq]:
        if coalition not in self._known:
            if len(self._known) >= _MOST_KEPT:
                self._known.clear()
            self._known[coalition] = list(map(self._rounding.read, self._losses(coalition, len(coalition))))
        return self._known[coalition]

    def numbers(self, coalition: Coalition) -> list[float]:
        return list(map(float, self._losses(coalition, len(coalition))))

    def _sample(self) -> Iterator[Returned]:
        for coalition in some_coalitions(len(self.sizes)):
            # It need not be defined for a coalition that nobody asks about.
            with suppress(InputError):
                yield from self._losses(coalition, len(coalition))

"""The interface of a city classifier. To add one, write these parts and list it in `LEARNERS`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...arrays import Ints
from ..features import Features, Names, Recipe
from ..files import Array, Arrays

Parameters = Mapping[str, Any]


class Examples(NamedTuple):
    """`labels` number the cities, whose own names are `names`. A city may have no example."""

    features: Features
    labels: Ints
    names: Names

    @property
    def cities(self) -> int:
        return len(self.names.keys)


@dataclass(frozen=True)
class Learner:
    """`scores` gives texts by cities, higher for more likely. Calibration makes them probabilities.

    `grid` is what `--tune` tries, and the first of it is the default. `slope` is how a score
    usually relates to a logit, for training sets too small to measure it.
    """

    recipe: Callable[[Parameters], Recipe]
    fit: Callable[[Examples, Parameters], Arrays]
    scores: Callable[[Arrays, Features], Array]
    grid: Sequence[Parameters]
    slope: float = 1.0
    concurrent: bool = True  # Whether two fits may run at once.

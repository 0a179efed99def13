"""The one interface of every model. To add a model, subclass it in a file under `estimators/`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any, ClassVar

import numpy as np

from ..options import Option, Settings, declared
from ..options.modelling import Profiling, Tuning, Wording
from .features.hashing import Recipe
from .files import Array, Arrays, Meta
from .matrices import sum_by
from .posts import Posts


@dataclass
class Estimator(ABC):
    """A way to learn from posts. A model file stores its `meta`, as JSON, and its `arrays`.

    `settings` has the value of every option of `train`, and is there only while training.
    """

    meta: Meta
    arrays: Arrays = field(default_factory=dict)
    settings: Settings = field(default_factory=dict)
    # Filled by a `fit` that holds out authors itself: estimators, with posts that they never saw.
    validation: list[tuple["Estimator", Posts]] = field(default_factory=list)

    target: ClassVar[str]  # "city", "coordinates" or "count".
    Options: ClassVar[Any] = Wording  # Its own options, each a flag and a keyword of `train`.
    grid: ClassVar[Mapping[str, Sequence[Any]]] = {}  # What --tune tries, beside the defaults.
    axes: ClassVar[Mapping[str, str]] = {}  # Its arrays' shapes, for `files.check_shapes`.
    rank: ClassVar[int] = 100  # Its place in lists. A target's first model is its default.
    slow: ClassVar[bool] = False  # Whether `compare` runs it only if it is named.
    for_authors: ClassVar[bool] = False  # Whether it learns only from authors, as with --per-user.
    reads_whole_text: ClassVar[bool] = True  # If not, --per-user cannot join an author's posts.
    concurrent = True  # Whether two fits may run at once.
    # If its scores mean the same however much it has seen: how many rows to fit, to calibrate them.
    calibrating_rows: ClassVar[int | None] = None
    logit_scale: ClassVar[float] = 1  # Cities: calibration's first guess at logits per score.
    may_lean: ClassVar[bool] = True  # Cities: whether calibration may favour the larger ones.

    @abstractmethod
    def fit(self, posts: Posts) -> Arrays:
        """Learn `posts.labels`. Returns the arrays that `scores` will find in `self.arrays`."""

    @abstractmethod
    def scores(self, posts: Posts) -> Array:
        """A row for each post, in the form that the target's module describes."""

    def author_scores(self, posts: Posts) -> Array:
        """As `scores`, with a row for each number in `posts.authors`: by default, their mean."""
        return sum_by(posts.authors, self.scores(posts)) / np.bincount(posts.authors)[:, None]

    def cell_probabilities(self, posts: Posts) -> tuple[Array, Array]:
        """Optional, for --plot: some cells as points, and their probabilities, posts by cells."""
        return np.zeros((0, 3)), np.zeros((len(posts), 0))

    def validates_itself(self, posts: Posts) -> bool:
        """Whether `fit` fills `validation`, which saves fitting again in order to calibrate."""
        return False

    def absorb(self, posts: Posts) -> None:
        """Optional: learn from posts that will not be kept, so that any amount can stream by."""
        raise NotImplementedError

    @property
    def recipe(self) -> Recipe:
        """The features that it asks of `posts.features`: by default, words."""
        return Recipe()

    @property
    def parameters(self) -> Settings:
        """The values of its own options, as given or tuned. They are saved with the model."""
        return self.meta["parameters"]

    @classmethod
    def options(cls) -> dict[str, Option]:
        return declared(cls.Options, *([Tuning] if cls.grid else []))

    @classmethod
    def trials(cls, given: Settings) -> list[Settings]:
        """The parameters that --tune tries, with the `given` ones fixed. The first is the usual."""
        values = {
            name: [given[name]] if name in given else [option.default, *cls.grid.get(name, ())]
            for name, option in declared(cls.Options).items()
            if not (name in declared(Wording, Profiling) or option.is_path or option.python_only)
        }
        return [dict(zip(values, one, strict=True)) for one in product(*values.values())]

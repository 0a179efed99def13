"""A trained city classifier, whichever learner made it."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from ...arrays import Flags, Ints, among, earlier_equals, ranges
from ...errors import TweetetlError
from ...records import STRING, WORDS
from ..base import Model
from ..features import Features, Names, extract
from ..files import Array, Arrays, within
from ..tokens import Tokens
from . import margins, naive_bayes, neighbours, ridge, tree
from .calibration import probabilities
from .learner import Learner

LEARNERS: dict[str, Learner] = {
    "ridge": ridge.LEARNER,
    "nb": naive_bayes.LEARNER,
    "svm": margins.SVM,
    "logistic": margins.LOGISTIC,
    "tree": tree.LEARNER,
    "knn": neighbours.LEARNER,
}
NO_KNOWN_WORD = "no known word, so this is the prior"
UNSURE = "below the minimum confidence"
_CELLS_AT_ONCE = 4_000_000
_EXPLAINING_WORDS, _EXPLAINED_WORDS = 5, 200


def scores_in_parts(learner: Learner, arrays: Arrays, features: Features, cities: int) -> Array:
    """Bounds the memory that many cities and long texts would take together."""
    part = np.searchsorted(features.row, np.arange(features.height)) * cities // _CELLS_AT_ONCE
    parts = [learner.scores(arrays, features.texts(part == number)) for number in np.unique(part)]
    return np.concatenate(parts or [np.zeros((0, cities))])


class CityModel(Model):
    target = "city"

    @property
    def cities(self) -> list[str]:
        return self.meta["cities"]

    @cached_property
    def prior(self) -> Array:
        return self.arrays["sizes"] / self.arrays["sizes"].sum()

    @property
    def batch_rows(self) -> int:
        return int(np.clip(_CELLS_AT_ONCE // (8 * len(self.cities)), 64, 8192))

    def _probabilities(self, tokens: Tokens) -> tuple[Array, Flags]:
        learner, arrays = LEARNERS[self.name], self.arrays
        names = Names(arrays["name_keys"], arrays["name_sizes"])
        features = extract(tokens, learner.recipe(self.meta["parameters"]), names)
        scores = scores_in_parts(learner, within("fit", arrays), features, len(self.cities))
        known = features.sums(among(features.key, arrays["vocabulary"])) > 0
        return np.where(known[:, None], probabilities(arrays, scores), self.prior), known

    def probabilities(self, texts: pa.Array) -> Iterator[tuple[Array, Flags]]:
        """In batches: texts by cities, and which texts have a known word."""
        for start in range(0, max(len(texts), 1), self.batch_rows):
            yield self._probabilities(self.tokeniser(texts[start : start + self.batch_rows]))

    def predict(
        self,
        rows: pa.RecordBatch,
        top: int = 1,
        min_confidence: float = 0,
        explain: bool = False,
        **others: Any,
    ) -> dict[str, pa.Array]:
        if top < 1 or not 0 <= min_confidence <= 1:
            raise TweetetlError("--top must be 1 or more, and --min-confidence from 0 to 1.")
        parts = []
        for p, known in self.probabilities(rows["text"]):
            best = np.argsort(-p, 1, kind="stable")[:, :top] if top > 1 else p.argmax(1)[:, None]
            parts.append((best, np.take_along_axis(p, best, 1), known))
        best, confidence, known = map(np.concatenate, zip(*parts, strict=True))
        unsure, cities = confidence[:, 0] < min_confidence, pa.array(self.cities, STRING)
        columns = {}
        for rank in range(best.shape[1]):
            suffix = f"_{rank + 1}" if rank else ""
            columns[f"predicted_city{suffix}"] = cities.take(pa.array(best[:, rank], mask=unsure))
            columns[f"confidence{suffix}"] = pa.array(confidence[:, rank])
        notes = pa.array([UNSURE, NO_KNOWN_WORD])
        columns["note"] = notes.take(pa.array((~known).view(np.int8), mask=known & ~unsure))
        if explain:
            step = max(self.batch_rows // 16, 1)
            reasons = [
                words
                for at in range(0, len(rows), step)
                for words in self._explain(rows["text"][at : at + step], best[at : at + step, 0])
            ]
            columns["explanation"] = pa.array(reasons, WORDS)
        return columns

    def _explain(self, texts: pa.Array, chosen: Ints) -> list[list[str]]:
        """The words without which each choice loses most. This works for any learner."""
        tokens = self.tokeniser(texts)
        order = np.argsort(tokens.row, kind="stable")
        row, word = np.divmod(np.unique(tokens.row.astype(np.int64) << 32 | tokens.word), 1 << 32)
        few = earlier_equals(row) < _EXPLAINED_WORDS
        row, word = row[few], word[few]
        sizes = np.bincount(tokens.row, minlength=tokens.height)
        copied = order[ranges((np.cumsum(sizes) - sizes)[row], sizes[row])]
        copy = np.repeat(np.arange(len(row)), sizes[row])
        copies = Tokens(len(row), copy, tokens.word[copied], tokens.follows[copied], tokens.words)
        without = self._probabilities(copies.only(copies.word != word[copy]))[0]

        def logit(p: Array) -> Array:
            return np.log((p + 1e-12) / (1 - p + 1e-12))

        whole = self._probabilities(tokens)[0][row, chosen[row]]
        loss = logit(whole) - logit(without[np.arange(len(row)), chosen[row]])
        reasons: list[list[str]] = [[] for _ in range(tokens.height)]
        spelled, strongest = tokens.words.to_pylist(), np.zeros(tokens.height)
        np.maximum.at(strongest, row, loss)
        for at in np.argsort(-loss, kind="stable"):
            if (
                loss[at] > max(0.1 * strongest[row[at]], 1e-6)
                and len(reasons[row[at]]) < _EXPLAINING_WORDS
            ):
                reasons[row[at]].append(spelled[word[at]])
        return reasons

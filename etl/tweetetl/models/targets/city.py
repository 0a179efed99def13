"""The target `city`. Its baseline is always to answer the commonest city in training.

An estimator's labels are numbers into `meta["cities"]`. Its scores are posts by cities, higher
for more likely, on any scale: calibration makes them probabilities.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tweetetl_gazetteer import haversine_km

from ...arrays import Flags, Floats, Ints, Keys, among, distinct, flags, whole
from ...errors import TweetetlError
from ...records import STRING, WORDS, Batch
from .. import holdout
from ..authors.estimator import AuthorEstimator
from ..estimator import Estimator
from ..features.hashing import Names, names_of, names_of_cities
from ..files import Array, Arrays
from ..geometry import mean_degrees, or_by_name, positions
from ..posts import Posts
from ..scoring import resampling
from ..words import rank_words
from . import calibration, city_metrics
from .base import Columns, Headline, Scores, Target, Validation
from .explanation import deciding_words

NO_KNOWN_WORD = "no known word, so this is the prior"
UNSURE = "below the minimum confidence"
# The parts of `Names`. A model file may lack the last two.
_NAME_ARRAYS = ("name_keys", "name_sizes", "nicknames", "nicknamed")
MAX_CITIES = 40_000  # The `world` gazetteer has 30,000. A city's number must fit in 16 bits.
_CALIBRATION_ROWS = 4000
_SCORES_AT_ONCE = 2_000_000  # Bounds the memory that posts by cities takes.


@dataclass
class City(Target):
    _totals: dict[str, Array] = field(default_factory=dict)  # Rows, then the sum of their points.
    _words: Keys = field(default_factory=lambda: np.zeros(0, np.uint64))

    name = stored_name = "city"
    prefix = "fit"
    axes: ClassVar = calibration.AXES | {"centres": "2 CITIES"}
    axes |= dict.fromkeys(["sizes", "name_keys", "name_sizes"], "CITIES")
    needs = ("text", "city")
    scored = ("city", "lat", "lon", "predicted_city", "confidence")
    answered = ("predicted_city",)
    headlines: ClassVar = {
        "accuracy": Headline("accuracy", ".1%", resampling.mean, higher_is_better=True),
        "macro_f1": Headline("macro-F1", ".1%", resampling.macro_f1, higher_is_better=True),
    }
    compared = tuple(headlines)
    baseline_name, baseline_label = "majority", "majority ({majority_city})"
    tuned_by, higher_is_better = "accuracy", True

    def labelled(self, batch: Batch) -> Batch:
        return batch.drop(no_label=flags(batch.rows["city"].is_null()))

    def homes(self, rows: pa.Table, author: Ints) -> Columns:
        """The city that each posted from most, and their first position there."""
        usual = _usual_rows(author, whole(rows["city"]))
        return {name: whole(rows[name]).take(usual) for name in ("city", "lat", "lon")}

    def _add_to_totals(self, rows: pa.Table) -> None:
        coded = whole(rows["city"]).dictionary_encode()
        addends = np.column_stack([np.ones(len(rows)), np.nan_to_num(positions(rows))])
        sums = np.column_stack([np.bincount(coded.indices.to_numpy(), one) for one in addends.T])
        for city, total in zip(coded.dictionary.to_pylist(), sums, strict=True):
            self._totals[city] = self._totals.get(city, 0) + total
        _check_count(len(self._totals))

    def _sizes_and_centres(self) -> Arrays:
        totals = np.array([self._totals[city] for city in self.meta["cities"]])
        return {"sizes": totals[:, 0].astype(np.int64), "centres": mean_degrees(totals[:, 1:])}

    def observe(self, posts: Posts) -> None:
        self._add_to_totals(posts.rows)
        if self.estimator.for_authors:  # It answers even with no known word.
            return
        features = posts.features(self.estimator.recipe)
        words = features.key[features.whole & features.used()]
        self._words = distinct(np.append(self._words, words))

    def training_posts(self, rows: pa.Table) -> Posts:
        cities = self.meta["cities"] = sorted({*self._totals, *rows["city"].unique().to_pylist()})
        _check_count(len(cities))
        if len(cities) < 2:
            raise TweetetlError(
                "Training needs at least two cities. For one, try --target coordinates."
            )
        labels = pc.index_in(whole(rows["city"]), pa.array(cities)).to_numpy()
        names = names_of_cities(cities) if self.estimator.recipe.inner_names else names_of(cities)
        return Posts(rows, self.tokeniser, names, labels)

    def with_vocabulary(self, posts: Posts, training: Flags) -> Posts:
        if not (top := self.settings["top_words"]):
            return posts
        words = sorted(set(rank_words(posts.take(training), top)["word"].to_pylist()))
        return replace(posts, tokeniser=replace(self.tokeniser, only_words=words))

    def tuning_scores(self, scores: Array, labels: Array) -> Floats:
        return scores.argmax(1) == labels

    def holdouts(self, groups: Keys) -> list[Flags]:
        return [holdout.lowest(groups, min(len(groups) // 5, _CALIBRATION_ROWS))]

    def calibrate(self, posts: Posts, validation: Validation) -> Arrays:
        cities = len(self.meta["cities"])
        labels = np.concatenate([posts.labels[:0], *(held.labels for _, held in validation)])
        # The held rows must not count in the prior that they judge.
        sizes = np.bincount(posts.labels, minlength=cities) + 0.5
        sizes -= np.bincount(labels, minlength=cities) if len(validation) == 1 else 0
        log_prior = np.log(sizes / sizes.max()) * self.estimator.may_lean
        rivals = [calibration.Rivals.of(np.zeros((0, cities)), labels[:0], log_prior)]
        for estimator, held in validation:
            # Authors bear on each other, so they are scored all at once.
            for some in [held] if self.estimator.for_authors else held.batches(self._rows_at_once):
                scores = self._scores(estimator, some)
                rivals.append(calibration.Rivals.of(scores, some.labels, log_prior))
        return calibration.fit(rivals, self.estimator.logit_scale, log_prior)

    def _scores(self, estimator: Estimator, posts: Posts) -> Array:
        return estimator.scores(posts) if len(posts) else np.zeros((0, len(self.meta["cities"])))

    def summary(self, posts: Posts) -> Arrays:
        self.observe(posts)
        assert posts.names
        names = posts.names
        known_names = names.keys if self.estimator.recipe.inner_names else names.keys[:0]
        return {
            **self._sizes_and_centres(),
            "vocabulary": distinct(np.append(self._words, known_names)),
            **dict(zip(_NAME_ARRAYS, names, strict=True)),
        }

    @cached_property
    def prior(self) -> Array:
        return self.arrays["sizes"] / self.arrays["sizes"].sum()

    def batches(self, rows: pa.Table, copies: int = 1) -> Iterator[Posts]:
        """The rows as posts, few enough at a time to score that many copies of each."""
        names = Names(*(self.arrays[key] for key in _NAME_ARRAYS if key in self.arrays))
        return Posts(rows, self.tokeniser, names).batches(self._rows_at_once // copies)

    @property
    def _rows_at_once(self) -> int:
        return int(np.clip(_SCORES_AT_ONCE // len(self.meta["cities"]), 64, 8192))

    def probabilities(self, posts: Posts) -> tuple[Array, Flags]:
        """Posts by cities, and which posts have a known word. The others get the prior."""
        features = posts.features(self.estimator.recipe)
        known = features.sums(among(features.key, self.arrays["vocabulary"])) > 0
        calibrated = calibration.probabilities(self.arrays, self._scores(self.estimator, posts))
        return np.where(known[:, None], calibrated, self.prior), known

    def probabilities_of(self, rows: pa.Table) -> Iterator[tuple[Array, Flags]]:
        """The same, for each batch of some rows."""
        if not isinstance(model := self.estimator, AuthorEstimator):
            yield from map(self.probabilities, self.batches(rows))
            return
        # Authors bear on each other, and words are only some of the evidence.
        for scores in model.score_batches(Posts(rows, self.tokeniser)):
            yield calibration.probabilities(self.arrays, scores), np.ones(len(scores), bool)

    def answers(self, rows: pa.Table) -> Columns:
        columns = self._answers(self.probabilities_of(rows))
        if self.settings.get("explain"):
            reasons = (deciding_words(some, self.probabilities) for some in self.batches(rows, 16))
            columns["explanation"] = pa.array([one for some in reasons for one in some], WORDS)
        return columns

    def _answers(self, batches: Iterable[tuple[Array, Flags]]) -> Columns:
        """From batches of what `probabilities` gives."""
        top, parts = self.settings.get("top", 1), []
        for p, known in batches:
            best = np.argsort(-p, 1, kind="stable")[:, :top] if top > 1 else p.argmax(1)[:, None]
            parts.append((best, np.take_along_axis(p, best, 1), known))
        best, confidence, known = map(np.concatenate, zip(*parts, strict=True))
        unsure = confidence[:, 0] < self.settings.get("min_confidence", 0)
        cities, columns = pa.array(self.meta["cities"], STRING), {}
        for rank in range(best.shape[1]):
            suffix = f"_{rank + 1}" if rank else ""
            columns[f"predicted_city{suffix}"] = cities.take(pa.array(best[:, rank], mask=unsure))
            columns[f"confidence{suffix}"] = pa.array(confidence[:, rank])
        notes = pa.array([UNSURE, NO_KNOWN_WORD])
        columns["note"] = notes.take(pa.array((~known).view(np.int8), mask=known & ~unsure))
        return columns

    def positions(self, rows: pa.Table, near_km: float) -> tuple[Floats, Floats, Floats]:
        lat, lon = self._centres
        parts = []
        for p, known in self.probabilities_of(rows):
            best = p.argmax(1)
            is_near = haversine_km(lat[best, None], lon[best, None], lat, lon) < near_km
            parts.append((np.where(known, lat[best], np.nan), lon[best], (p * is_near).sum(1)))
        north, east, chance = map(np.concatenate, zip(*parts, strict=True))
        return north, east, chance

    @cached_property
    def _centres(self) -> Array:
        """The cities' latitudes and longitudes: from training or, failing that, by name."""
        return or_by_name(self.arrays["centres"], self.meta["cities"])

    def pooled_answers(self, rows: pa.Table) -> Columns:
        return self._answers(self._pooled_probabilities(rows))

    def _pooled_probabilities(self, rows: pa.Table) -> Iterator[tuple[Array, Flags]]:
        """The mean of an author's posts'. A product would multiply any bias by their number."""
        author = holdout.authors_of(rows)
        order = np.argsort(author, kind="stable")
        rows, author, counts = rows.take(order), author[order], np.bincount(author)
        start, carried = 0, 0.0
        for p, known in self.probabilities_of(rows):
            present, firsts = np.unique(author[start : start + len(p)], return_index=True)
            sums = np.add.reduceat(np.column_stack([p, known]), firsts)
            sums[:1] += carried
            start += len(p)
            goes_on = start < len(author) and author[start] == present[-1]
            carried, done = sums[-1] if goes_on else 0.0, slice(len(present) - goes_on)
            yield sums[done, :-1] / counts[present[done], None], sums[done, -1] > 0

    def take_baseline_from(self, rows: pa.Table) -> None:
        self._add_to_totals(rows)
        self.meta["cities"] = sorted(self._totals)
        self.arrays |= self._sizes_and_centres()

    def outcomes(self, rows: pa.Table) -> Arrays:
        return city_metrics.outcomes(whole(rows["city"]), whole(rows["predicted_city"]))

    def baseline_outcomes(self, rows: pa.Table) -> Arrays:
        majority = self.meta["cities"][self.prior.argmax()]
        return city_metrics.outcomes(whole(rows["city"]), pa.repeat(majority, len(rows)))

    def score(self, rows: pa.Table) -> Scores:
        majority = int(self.prior.argmax())
        return city_metrics.score(rows, self.meta["cities"], majority, self.arrays["centres"])


def _check_count(cities: int) -> None:
    if cities > MAX_CITIES:
        raise TweetetlError(
            f"There are over {MAX_CITIES:,} cities, which is the limit. Check --city-col, or try "
            "--target coordinates."
        )


def _usual_rows(author: Ints, city: pa.Array) -> Ints:
    """For each author, their first row in the city that they posted from most."""
    pairs = author << 32 | city.dictionary_encode().indices.to_numpy()
    _, first, times = np.unique(pairs, return_index=True, return_counts=True)
    usual = first[np.lexsort((first, -times, author[first]))]
    return usual[np.unique(author[usual], return_index=True)[1]]

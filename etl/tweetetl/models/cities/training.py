"""Train a city classifier: fit without some authors, calibrate on them, then fit on everything."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tweetetl_gazetteer.sphere import to_degrees, to_vectors

from ...arrays import Flags, Ints, Keys, distinct, whole
from ...errors import TweetetlError
from ...pool import Pool
from .. import holdout
from ..features import CLASS_MASK, Features, extract, names_of
from ..files import Array, Arrays, under
from ..tokens import Tokeniser
from ..words import rank_words
from .calibration import calibrate
from .learner import Examples, Learner, Parameters
from .model import LEARNERS, CityModel, scores_in_parts

TUNING_FOLDS = 3
_CALIBRATION_ROWS = 4000


def held_out(groups: Keys) -> Flags:
    return holdout.lowest(groups, min(len(groups) // 5, _CALIBRATION_ROWS))


def check_cities(count: int) -> None:
    if count < 2:
        raise TweetetlError(
            "Training needs at least two cities. For one, try --target coordinates."
        )
    if count > int(CLASS_MASK):
        raise TweetetlError(f"There are over {int(CLASS_MASK):,} cities. Check --city-col.")


def words_in(features: Features) -> Keys:
    return distinct(features.key[features.whole & features.used()])


def vector_sums(rows: pa.Table | pa.RecordBatch, labels: Ints, cities: int) -> Array:
    vectors = np.nan_to_num(to_vectors(holdout.column(rows, "lat"), holdout.column(rows, "lon")))
    return np.stack(
        [np.bincount(labels, axis * vectors[0].astype(bool), cities) for axis in vectors]
    )


def assemble(
    meta: dict[str, Any],
    fitted: Arrays,
    calibration: Arrays,
    sizes: Array,
    vectors: Array,
    words: Keys,
    seen: Arrays,
) -> CityModel:
    names = names_of(meta["cities"])
    if LEARNERS[meta["model"]].recipe(meta["parameters"]).inner_names:
        words = distinct(np.append(words, names.keys))
    arrays = {
        "sizes": sizes,
        "centres": np.where(vectors.any(0), np.stack(to_degrees(vectors)).round(6), np.nan),
        "vocabulary": words,
        "name_keys": names.keys,
        "name_sizes": names.sizes,
    }
    return CityModel(
        meta | {"rows": int(sizes.sum())}, arrays | calibration | seen | under("fit", fitted)
    )


def _validate(learner: Learner, examples: Examples, parameters: Parameters, held: Flags) -> Array:
    """Scores for the held rows, from a model of the others."""
    rest = Examples(examples.features.texts(~held), examples.labels[~held], examples.names)
    fitted = learner.fit(rest, parameters)
    return scores_in_parts(learner, fitted, examples.features.texts(held), examples.cities)


def train(
    rows: pa.Table,
    name: str,
    tokeniser: Tokeniser,
    grid: Sequence[Parameters],
    top_words: int | None,
    seed: int,
) -> CityModel:
    """With more than one set of parameters in `grid`, cross-validation chooses."""
    learner, texts, city = LEARNERS[name], whole(rows["text"]), whole(rows["city"])
    cities = pc.unique(city).sort()
    check_cities(len(cities))
    labels, names = pc.index_in(city, cities).to_numpy(), names_of(cities.to_pylist())
    groups, tokens = holdout.shuffled_groups(rows, seed), tokeniser(texts)
    authors = holdout.numbered(holdout.column(rows, holdout.AUTHOR_KEY))

    def best_words(among: Flags) -> list[str]:
        ranked = rank_words(
            tokens.only(among[tokens.row]), city, authors, "log-odds", top_words or 0, 1
        )
        return sorted(set(ranked["word"].to_pylist()))

    made: dict[Any, Examples] = {}

    def examples(parameters: Parameters, held: Flags | None = None) -> Examples:
        """Top words are chosen without the held rows, or their scores would flatter."""
        recipe = learner.recipe(parameters)
        if top_words:
            chosen = pa.array(best_words(groups == groups if held is None else ~held), pa.string())
            return Examples(
                extract(tokens.only(tokens.among(chosen)), recipe, names), labels, names
            )
        if recipe not in made:
            made[recipe] = Examples(extract(tokens, recipe, names), labels, names)
        return made[recipe]

    def accuracy(parameters: Parameters) -> float:
        right = 0
        for held in holdout.folds(groups, TUNING_FOLDS):
            if not held.all():
                scores = _validate(learner, examples(parameters, held), parameters, held)
                right += int((scores.argmax(1) == labels[held]).sum())
        return right / len(labels)

    trials = [(accuracy(parameters), parameters) for parameters in grid] if len(grid) > 1 else []
    parameters = max(trials, key=lambda trial: trial[0])[1] if trials else grid[0]
    held = held_out(groups)
    partial, everything = examples(parameters, held), examples(parameters)
    with Pool(2 if learner.concurrent else 1) as pool:
        fitting = pool.submit(learner.fit, everything, parameters)
        scoring = pool.submit(_validate, learner, partial, parameters, held)
        calibration, fitted = (
            calibrate(scoring.result(), labels[held], learner.slope),
            fitting.result(),
        )

    if top_words:
        tokeniser = replace(tokeniser, only_words=best_words(groups == groups))
    meta = {
        "model": name,
        "cities": cities.to_pylist(),
        "cleaning": tokeniser.settings,
        "parameters": dict(parameters),
        "tuning": [{"accuracy": score, **tried} for score, tried in trials],
    }
    sizes, vectors = np.bincount(labels), vector_sums(rows, labels, len(cities))
    return assemble(
        meta,
        fitted,
        calibration,
        sizes,
        vectors,
        words_in(everything.features),
        holdout.fingerprints(rows),
    )

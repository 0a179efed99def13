"""Score a city classifier, beside the baseline of always answering the commonest city."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tweetetl_gazetteer import haversine_km

from ...arrays import Flags, Floats, Ints, Keys, softmax, whole
from .. import holdout
from ..distances import error_summary
from .model import CityModel

NEEDED = ["city", "lat", "lon", "predicted_city", "confidence"]
_RESAMPLES, _MOST_CLUSTERS = 1000, 2000
_BINS = 15


def outcomes(model: CityModel, rows: pa.RecordBatch) -> dict[str, pa.Array]:
    return model.predict(rows)


def pool_authors(model: CityModel, rows: pa.Table) -> pa.Table:
    """One row for each author, labelled with their commonest city.

    Their tweets are not independent, so n of them count as the square root of n.
    """
    author = holdout.numbered(holdout.column(rows, holdout.AUTHOR_KEY))
    order = np.argsort(author, kind="stable")
    rows, author, counts = rows.take(order), author[order], np.bincount(author)
    best, confidence = np.zeros(len(counts), int), np.zeros(len(counts))
    start, carried, prior = 0, 0.0, np.log(model.prior)
    for p, _ in model.probabilities(whole(rows["text"])):
        present, firsts = np.unique(author[start : start + len(p)], return_index=True)
        evidence = np.add.reduceat(np.log(p + 1e-12) - prior, firsts)
        evidence[0] += carried * (start > 0 and author[start - 1] == present[0])
        pooled = softmax(prior + evidence / np.sqrt(counts[present, None]))
        best[present], confidence[present] = pooled.argmax(1), pooled.max(1)
        start, carried = start + len(p), evidence[-1]

    pairs = author << 32 | whole(rows["city"]).dictionary_encode().indices.to_numpy()
    _, first, times = np.unique(pairs, return_index=True, return_counts=True)
    usual = first[np.lexsort((first, -times, author[first]))]
    homes = rows.take(usual[np.unique(author[usual], return_index=True)[1]])
    homes = homes.append_column("predicted_city", pa.array(model.cities).take(best))
    return homes.append_column("confidence", pa.array(confidence))


def interval(right: Flags, groups: Keys) -> list[float]:
    """95% of the accuracies of test sets drawn again, a whole author at a time."""
    cluster = np.unique(groups, return_inverse=True)[1] % _MOST_CLUSTERS
    hits, sizes = np.bincount(cluster, right), np.bincount(cluster)
    draws = np.random.default_rng(0).integers(len(sizes), size=(_RESAMPLES, len(sizes)))
    shares = np.sort(hits[draws].sum(1) / sizes[draws].sum(1))
    return [float(shares[_RESAMPLES // 40]), float(shares[-1 - _RESAMPLES // 40])]


def _per_class(truth: Ints, guess: Ints, size: int) -> tuple[Ints, Floats, Floats, Floats, Flags]:
    support, guessed = np.bincount(truth, minlength=size), np.bincount(guess, minlength=size)
    hits = np.bincount(truth[truth == guess], minlength=size)
    f1 = 2 * hits / np.maximum(support + guessed, 1)
    return (
        support,
        hits / np.maximum(guessed, 1),
        hits / np.maximum(support, 1),
        f1,
        support + guessed > 0,
    )


def _confidence(right: Flags, confidence: Floats) -> dict[str, Any]:
    bins = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
    # Rows with the same confidence are answered together or not at all.
    levels, level = np.unique(-confidence, return_inverse=True)
    answered = np.cumsum(np.bincount(level))
    accuracy, coverage = np.cumsum(np.bincount(level, right)) / answered, answered / len(right)
    steps = np.unique(np.searchsorted(coverage, np.arange(1, 21) / 20 - 1e-9))
    return {
        "calibration_error": float(
            np.abs(np.bincount(bins, right - confidence)).sum() / len(right)
        ),
        "coverage_at_95_precision": float(coverage[accuracy >= 0.95].max(initial=0)),
        "coverage": [
            {
                "min_confidence": float(-levels[at]),
                "coverage": float(coverage[at]),
                "accuracy": float(accuracy[at]),
            }
            for at in steps
        ],
    }


def score(model: CityModel, rows: pa.Table) -> dict[str, Any]:
    """A city that training never saw cannot be predicted, so its rows are errors."""
    names = model.cities + sorted(set(pc.unique(rows["city"]).to_pylist()) - set(model.cities))
    truth, guess = (
        whole(pc.index_in(rows[name], pa.array(names))).to_numpy().astype(np.int64)
        for name in ("city", "predicted_city")
    )
    right, majority = truth == guess, int(model.prior.argmax())
    support, precision, recall, f1, present = _per_class(truth, guess, len(names))
    *_, majority_f1, majority_present = _per_class(truth, np.full_like(truth, majority), len(names))
    pairs, counts = np.unique(truth << 32 | guess, return_counts=True)
    lat, lon = model.arrays["centres"][:, guess]
    errors = haversine_km(lat, lon, holdout.column(rows, "lat"), holdout.column(rows, "lon"))
    return {
        "accuracy": float(right.mean()),
        "accuracy_interval": interval(right, holdout.column(rows, holdout.GROUP_KEY)),
        "macro_f1": float(f1[present].mean()),
        "majority_city": names[majority],
        "majority_accuracy": float((truth == majority).mean()),
        "majority_macro_f1": float(majority_f1[majority_present].mean()),
        "unseen_city_rows": int((truth >= len(model.cities)).sum()),
        **error_summary(errors[~np.isnan(errors)]),
        **_confidence(right, holdout.column(rows, "confidence")),
        "per_city": {
            names[at]: {
                "rows": int(support[at]),
                "precision": precision[at].item(),
                "recall": recall[at].item(),
                "f1": f1[at].item(),
            }
            for at in np.argsort(-support, kind="stable")
            if present[at]
        },
        "confusion": [
            {"actual": names[pair >> 32], "predicted": names[pair & 0xFFFFFFFF], "rows": count}
            for pair, count in sorted(
                zip(pairs.tolist(), counts.tolist(), strict=True), key=lambda item: -item[1]
            )
        ],
    }

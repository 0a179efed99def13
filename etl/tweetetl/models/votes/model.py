"""A trained votes model of either kind, and its scores."""

from typing import Any

import numpy as np
import pyarrow as pa

from ...arrays import Floats
from ..base import Model
from . import boosted, gated
from .posts import Context


class VotesModel(Model):
    target = "votes"

    def votes(self, posts: pa.Table) -> Floats:
        if self.name == "gated":
            return gated.predict(self.meta, self.arrays, posts)
        return boosted.predict(self.arrays, posts)

    def predict(
        self, rows: pa.RecordBatch, context: Context | None = None, **others: Any
    ) -> dict[str, pa.Array]:
        posts = (context or Context(None, None)).describe(pa.table(rows))
        return {
            "predicted_votes": pa.array(
                self.votes(posts).round(4) if len(rows) else [], pa.float64()
            )
        }


def errors(predicted: Floats | float, votes: Floats) -> dict[str, float]:
    return {
        "rmse": float(np.sqrt(np.mean((predicted - votes) ** 2))),
        "rmsle": float(np.sqrt(np.mean((np.log1p(predicted) - np.log1p(votes)) ** 2))),
    }


def best_constants(votes: Floats) -> dict[str, float]:
    return {"rmse": float(votes.mean()), "rmsle": float(np.expm1(np.log1p(votes).mean()))}


def score(model: VotesModel, posts: pa.Table, votes: Floats) -> dict[str, float]:
    """On the labels as they are. Each constant is the training set's best for that measure."""
    constants = model.meta["constants"].items()
    baselines = {f"constant_{name}": errors(value, votes)[name] for name, value in constants}
    return errors(model.votes(posts), votes) | baselines

"""What the two coordinate models have in common: their answers, and how those are scored."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from tweetetl_gazetteer import load

from ...arrays import Floats, Ints, whole
from ...errors import TweetetlError
from ...records import STRING
from .. import holdout
from ..base import Model
from ..distances import error_summary
from ..files import Array
from .geometry import degrees, grid_cells, km, medians, vectors

NEEDED = ["lat", "lon", "radius_km", "model_km", "model_cell", "constant_km", "constant_cell"]


class Located(NamedTuple):
    """`confidence` is the probability of the cell or region that the point is in."""

    points: Array
    radius_km: Floats
    confidence: Floats


class CoordinateModel(Model):
    target = "coordinates"

    def locate(self, texts: pa.Array, authors: Ints | None = None) -> Located:
        """One answer for each text or, if `authors` numbers them from 0, for each author."""
        raise NotImplementedError

    def cell_probabilities(self, text: str) -> tuple[Array, Array]:
        """The model's cells as points, and the probability of each."""
        raise NotImplementedError

    def predict(
        self, rows: pa.RecordBatch, min_confidence: float = 0, **others: Any
    ) -> dict[str, pa.Array]:
        if others.get("explain") or others.get("top", 1) != 1:
            raise TweetetlError("--top and --explain are for city models. Try --plot FILE.")
        located = self.locate(rows["text"])
        (lat, lon), unsure = degrees(located.points), located.confidence < min_confidence
        world = load("world")
        nearest = world.lookup(lat, lon, nearest_km=np.inf).index
        return {
            "predicted_lat": pa.array(lat.round(5), mask=unsure),
            "predicted_lon": pa.array(lon.round(5), mask=unsure),
            "confidence": pa.array(located.confidence.round(6), from_pandas=True),
            "radius_km": pa.array(located.radius_km.round(2), mask=unsure),
            "nearest_place": pa.array([world.labels[at] for at in nearest], STRING, mask=unsure),
        }


def _truth(rows: pa.Table | pa.RecordBatch) -> Array:
    return vectors(holdout.column(rows, "lat"), holdout.column(rows, "lon"))


def _outcomes(model: Model, located: Located, truth: Array) -> dict[str, pa.Array]:
    size, centre = model.meta["cell_degrees"], model.arrays["centre"][None]
    columns = {"radius_km": located.radius_km}
    for name, points in (("model", located.points), ("constant", centre)):
        columns[f"{name}_km"] = km(points, truth)
        columns[f"{name}_cell"] = grid_cells(points, size) == grid_cells(truth, size)
    return {name: pa.array(values) for name, values in columns.items()}


def outcomes(model: CoordinateModel, rows: pa.RecordBatch) -> dict[str, pa.Array]:
    return _outcomes(model, model.locate(rows["text"]), _truth(rows))


def pool_authors(model: CoordinateModel, rows: pa.Table) -> pa.Table:
    """One row for each author, whose true place is the median of their points."""
    authors = holdout.numbered(holdout.column(rows, holdout.AUTHOR_KEY))
    homes = medians(_truth(rows), np.ones(len(rows)), authors)
    return pa.table(_outcomes(model, model.locate(whole(rows["text"]), authors), homes))


def score(model: CoordinateModel, rows: pa.Table) -> dict[str, Any]:
    """`constant` is the same for always answering the training set's geometric median."""

    def summary(name: str) -> dict[str, Any]:
        cell = float(holdout.column(rows, f"{name}_cell").mean())
        return error_summary(holdout.column(rows, f"{name}_km")) | {"cell_accuracy": cell}

    inside = holdout.column(rows, "model_km") <= holdout.column(rows, "radius_km")
    return summary("model") | {
        "cell_degrees": model.meta["cell_degrees"],
        "radius_coverage": float(inside.mean()),
        "constant": summary("constant"),
    }

"""The source `model`. Stages cannot import models, so this says what one must offer."""

from typing import Any, Protocol

import pyarrow as pa

from tweetetl_gazetteer.resolving.whereabouts import NEAR_KM

from ...arrays import Flags, Floats
from .guesses import Guesses


class LocatingModel(Protocol):
    meta: dict[str, Any]

    def locate(self, rows: pa.Table, near_km: float) -> tuple[Floats, Floats, Floats]:
        """Each row's latitude and longitude, or NaN, and its chance of being within `near_km`."""

    def has_seen(self, rows: pa.Table) -> Flags:
        """Which rows have an author or a text that it was trained on."""


def model_guesses(model: LocatingModel, rows: pa.RecordBatch) -> Guesses:
    return Guesses.of_towns(*model.locate(pa.table(rows), NEAR_KM))

"""What a model can predict. Each target owns its labels, calibration, metrics and baseline."""

from .base import Target
from .city import City
from .coordinates import Coordinates
from .count import Count

__all__ = ["TARGETS", "City", "Coordinates", "Count", "Target", "target_stored_as"]

TARGETS: dict[str, type[Target]] = {one.name: one for one in (City, Coordinates, Count)}


def target_stored_as(name: str) -> type[Target]:
    """The target of a model file, or of some scores, from their `target` entry."""
    return {one.stored_name: one for one in TARGETS.values()}[name]

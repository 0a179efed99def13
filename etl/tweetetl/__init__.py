"""Geotagged tweets to honest train/test splits and location models, offline.

>>> train, test = tweetetl.run("export.csv")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import TweetetlError, TweetetlWarning
from .version import __version__

if TYPE_CHECKING:
    from .api.pipeline import Splits, clean, filter, geocode, ingest, run, split, write
    from .api.sample import sample

# Loaded on first use, so that the command line can start without NumPy or pyarrow.
_HOMES = {
    "api.pipeline": "Splits clean filter geocode ingest run split write",
    "api.sample": "sample",
}

__all__ = [
    "Splits",
    "TweetetlError",
    "TweetetlWarning",
    "__version__",
    "clean",
    "filter",
    "geocode",
    "ingest",
    "run",
    "sample",
    "split",
    "write",
]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(f".{module}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

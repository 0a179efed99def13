"""Geotagged tweets to honest train/test splits and location models, offline.

>>> train, test = tweetetl.run("export.csv")
>>> tweetetl.evaluate(tweetetl.train(train), test)["accuracy"]
"""

from importlib import import_module
from typing import TYPE_CHECKING

from .errors import TweetetlError, TweetetlWarning
from .version import __version__

__all__ = [
    "CityClassifier",
    "CoordinateRegressor",
    "Model",
    "Splits",
    "TweetetlError",
    "TweetetlWarning",
    "__version__",
    "build_gazetteer",
    "check_gazetteer",
    "clean",
    "compare",
    "count",
    "evaluate",
    "export_gazetteer",
    "filter",
    "geocode",
    "ingest",
    "inspect",
    "load_model",
    "locate",
    "lookup",
    "plot_prediction",
    "predict",
    "report",
    "run",
    "sample",
    "share",
    "split",
    "train",
    "train_nb",
    "votes",
    "words",
    "write",
]

# Loaded on first use, so that the command line can start without NumPy or pyarrow.
_HOMES = {
    "api.pipeline": "Splits clean filter geocode ingest locate run sample split write",
    "api.training": "train train_nb words",
    "api.model": "Model load_model plot_prediction predict",
    "api.evaluating": "evaluate",
    "api.inspecting": "inspect",
    "api.comparing": "compare",
    "api.counting": "count",
    "api.sharing": "share",
    "api.reporting": "report",
    "api.gazetteers": "build_gazetteer check_gazetteer export_gazetteer lookup",
    "api.scikit": "CityClassifier CoordinateRegressor",
}

if TYPE_CHECKING:
    from .api import votes
    from .api.comparing import compare
    from .api.counting import count
    from .api.evaluating import evaluate
    from .api.gazetteers import build_gazetteer, check_gazetteer, export_gazetteer, lookup
    from .api.inspecting import inspect
    from .api.model import Model, load_model, plot_prediction, predict
    from .api.pipeline import (
        Splits,
        clean,
        filter,
        geocode,
        ingest,
        locate,
        run,
        sample,
        split,
        write,
    )
    from .api.reporting import report
    from .api.scikit import CityClassifier, CoordinateRegressor
    from .api.sharing import share
    from .api.training import train, train_nb, words
else:
    # Importing a subpackage binds its name here, once. Do that now, so the function can have it.
    import_module(".report", __name__)
    del globals()["report"]

    def __getattr__(name: str) -> object:
        if name == "votes":
            return import_module(".api.votes", __name__)
        for module, names in _HOMES.items():
            if name in names.split():
                return getattr(import_module(f".{module}", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

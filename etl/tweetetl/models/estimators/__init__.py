"""Each module here is a model of that name, with one subclass of `Estimator`."""

from importlib import import_module
from pkgutil import iter_modules

from ...errors import TweetetlError
from ...options import Option
from ..estimator import Estimator

NAMES = [module.name for module in iter_modules(__path__) if not module.name.startswith("_")]


def estimator_named(name: str) -> type[Estimator]:
    if name not in NAMES:  # The name may come from a file, which must not choose what is imported.
        raise TweetetlError(f"This version of tweetetl has no model called {name!r}.")
    module = import_module(f".{name}", __name__)
    classes = (one for one in vars(module).values() if isinstance(one, type))
    return next(c for c in classes if issubclass(c, Estimator) and c.__module__ == module.__name__)


def estimators(target: str | None = None) -> dict[str, type[Estimator]]:
    """The models of a target, or of all, by name. A target's default comes before its others."""
    ranked = sorted(NAMES, key=lambda name: estimator_named(name).rank)
    return {n: estimator_named(n) for n in ranked if target in (None, estimator_named(n).target)}


def estimator_options(target: str | None = None) -> dict[str, Option]:
    """Their options together, each marked with the models that take it."""
    merged: dict[str, Option] = {}
    for model, estimator in estimators(target).items():
        for name, option in estimator.options().items():
            first = merged.get(name, option)
            default = first.default if first.default == option.default else None
            merged[name] = first._replace(default=default, only=(*first.only, model))
    return merged

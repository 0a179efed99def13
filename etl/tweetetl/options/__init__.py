"""Each option is declared once, and serves as a flag, a keyword argument and a line of help.

A group of options is a TypedDict, so that keyword arguments are typed:

    class Thinning(TypedDict, total=False):
        max_per_user: Annotated[int | None, Option("Keep each author's first N tweets.", least=1)]

This package imports no heavy library, so that `--help` is instant.
"""

import inspect
import math
from collections.abc import Callable, Mapping
from numbers import Integral
from typing import Any, Literal, NamedTuple, TypeVar, get_args, get_origin

from ..errors import TweetetlError

Settings = dict[str, Any]
F = TypeVar("F", bound=Callable[..., Any])


class Option(NamedTuple):
    """The help and default of one option. Its name and type are those of the field that has it."""

    help: str
    default: Any = None
    metavar: str = "N"  # What help calls the value. A path is a FILE, a DIR or a MODEL.
    least: float = -math.inf
    most: float = math.inf
    only: tuple[str, ...] = ()  # The models or targets that it applies to, if not to all.
    writes: bool = False  # Whether it names a file that is written.
    python_only: bool = False  # Whether it has no flag.
    types: tuple[Any, ...] = ()  # Filled in by `declared`: the alternatives of the field's type.

    @property
    def choices(self) -> tuple[str, ...]:
        return next((get_args(one) for one in self.types if get_origin(one) is Literal), ())

    @property
    def is_path(self) -> bool:
        return any(word in self.metavar for word in ("FILE", "DIR", "MODEL"))


def flag_of(name: str) -> str:
    return "--" + name.removesuffix("_").replace("_", "-")  # `from_` is --from.


def declared(*groups: Any) -> dict[str, Option]:
    """The options in some groups, by name. A group may also be such a dictionary already."""
    options: dict[str, Option] = {}
    for group in groups:
        if isinstance(group, dict):
            options |= group
        for name, annotation in getattr(group, "__annotations__", {}).items():
            kind, option = get_args(annotation)
            default = False if kind is bool else option.default
            options[name] = option._replace(types=(kind, *get_args(kind)), default=default)
    return options


def resolve(given: Mapping[str, Any], group: Any) -> Any:
    """A dictionary with a value for each of a group's options: the given one, or its default."""
    options = declared(group)
    if unknown := [name for name in given if name not in options]:
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
    return {
        name: _checked(name, given.get(name, one.default), one) for name, one in options.items()
    }


def _checked(name: str, value: Any, option: Option) -> Any:
    flag = flag_of(name)
    if value is None:
        return option.default if option.choices or {int, float} & {*option.types} else None
    if int in option.types and not isinstance(value, Integral):
        raise TweetetlError(f"{flag} takes a whole number, not {value!r}.")
    if option.choices and value not in option.choices:
        raise TweetetlError(f"{flag} takes {', '.join(option.choices)}; not {value!r}.")
    if option.least > -math.inf and not option.least <= value <= option.most:
        upper = "or more" if option.most == math.inf else f"to {option.most:,}"
        raise TweetetlError(f"{flag} takes {option.least:,} {upper}; not {value}.")
    return value


def applicable(options: Mapping[str, Option], *kinds: str) -> dict[str, Option]:
    """The options that apply to any of these models or targets."""
    return {name: one for name, one in options.items() if not one.only or {*one.only} & {*kinds}}


def refuse_inapplicable(
    given: Mapping[str, Any], options: Mapping[str, Option], model: str, target: str
) -> None:
    """Raises if an option was set that is only for other models, or other targets."""
    others = options.keys() - applicable(options, model, target).keys()
    for name, value in given.items():
        if name in others and value is not None and value is not False:
            raise TweetetlError(
                f"{flag_of(name)} does not apply to {model}, a model of {target}. "
                f"It is for {' or '.join(options[name].only)}."
            )


def takes(group: Any) -> Callable[[F], F]:
    """Spell out a function's `**options` in its signature, for `help` and for notebooks."""

    def spell_out(function: Any) -> Any:
        signature = inspect.signature(function)
        *parameters, _ = signature.parameters.values()
        parameters += [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=option.default)
            for name, option in declared(group).items()
        ]
        function.__signature__ = signature.replace(parameters=parameters)
        return function

    return spell_out


def pick(settings: Mapping[str, Any], *groups: Any) -> Any:
    """A dictionary of just the settings that are in these groups."""
    return {name: settings[name] for name in declared(*groups) if name in settings}

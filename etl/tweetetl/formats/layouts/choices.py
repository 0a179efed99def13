"""The columns chosen for each role in a table, with the reasons, warnings and errors."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from .fields import Field
from .roles import ROLES


@dataclass
class Choices:
    """`roles` maps each role, such as "text", to the fields that it is read from.

    A role may have several fields. A row takes the first of them that has a value.
    """

    roles: dict[str, list[Field]] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)  # By role.
    passed_over: dict[str, str] = field(default_factory=dict)  # By column, with the reason.
    problems: list[str] = field(default_factory=list)  # Each stops a job.
    warnings: list[str] = field(default_factory=list)
    missing_axis: str = "lat"  # The one to ask for, if there is no position.

    def take(self, role: str, fields: Sequence[Field], why: str) -> None:
        if fields:
            self.roles[role] = list(dict.fromkeys([*self.roles.get(role, ()), *fields]))
            self.reasons[role] = why

    def columns(self, *roles: str) -> list[str]:
        """Return the names of the columns chosen for these roles, or for any if none is given."""
        fields = (one for role in roles or self.roles for one in self.roles.get(role, ()))
        return list(dict.fromkeys(name for one in fields for name in one.columns))

    def warn_of(self, name: str, role: str) -> None:
        self.warnings.append(
            f"The column {name!r} looks like the {ROLES[role].noun}, but was not used. If it is, "
            f"name it with {ROLES[role].flag}."
        )

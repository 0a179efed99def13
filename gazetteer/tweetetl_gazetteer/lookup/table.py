"""Parse and validate a gazetteer table, which has a row for each circle."""

import csv
import math
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Bools, Floats
from ..errors import GazetteerError
from ..sphere import HALF_WAY_ROUND_KM

Columns = Mapping[str, Iterable[Any]]

REQUIRED = ("name", "lat", "lon", "radius_km")
TEXTS = ("name", "state", "country", "district")
RANGES = {
    "lat": (-90.0, 90.0),
    "lon": (-180.0, 180.0),
    "centre_lat": (-90.0, 90.0),
    "centre_lon": (-180.0, 180.0),
    "radius_km": (1e-6, HALF_WAY_ROUND_KM),
    "area_km2": (1e-9, 5.1e8),
    "population": (0.0, 1e10),
}
ALIASES = {
    "name": ("city", "place", "town"),
    "lat": ("latitude", "centroid_lat"),
    "lon": ("longitude", "lng", "long", "centroid_lon"),
    "radius_km": ("radius",),
    "centre_lat": ("center_lat",),
    "centre_lon": ("center_lon",),
    "population": ("pop",),
}
THOUSANDS = re.compile(r"\d{1,3}([, ]\d{3})+")
MAX_ERRORS_SHOWN = 5


class Finding(NamedTuple):
    """One problem with a table. Severity `error` stops it loading; `warning` and `note` do not."""

    severity: str
    code: str
    message: str
    # Counted from 1, without the header.
    row: int | None = None

    def __str__(self) -> str:
        return self.message if self.row is None else f"row {self.row}: {self.message}"


class Table:
    """The recognised columns of a table, parsed into `texts` and `numbers`.

    A blank cell becomes "" or NaN. Bad values raise nothing: they are listed in `errors`.
    """

    def __init__(self, columns: Columns, required: tuple[str, ...] = REQUIRED) -> None:
        self.texts: dict[str, list[str]] = {}
        self.numbers: dict[str, Floats] = {}
        self.errors: list[Finding] = []
        cells = _known_columns(columns)
        if self._check_shape(cells, required, list(columns)):
            for column, values in cells.items():
                if column in TEXTS:
                    self.texts[column] = [_text(value) for value in values]
                else:
                    self._add_numbers(column, values, column in required)
            self._check_rows()

    def __len__(self) -> int:
        return len(self.texts.get("name", ()))

    def text(self, column: str) -> list[str]:
        """A text column, or "" for every row if the table lacks it."""
        return self.texts.get(column) or [""] * len(self)

    def number(self, column: str) -> Floats:
        """A numeric column, or NaN for every row if the table lacks it."""
        return self.numbers.get(column, np.full(len(self), np.nan))

    def valid(self) -> "Table":
        """Return this table if it has no errors, or raise GazetteerError with the first few."""
        if not self.errors:
            return self
        shown = [str(error) for error in self.errors[:MAX_ERRORS_SHOWN]]
        if len(self.errors) > len(shown):
            shown.append(f"and {len(self.errors) - len(shown):,} more")
        raise GazetteerError("; ".join(shown))

    def reject(self, rows: Bools, code: str, message: str) -> None:
        """Record an error for each row where `rows` is true."""
        for row in np.flatnonzero(rows).tolist():
            self._error(code, message, row)

    def _error(self, code: str, message: str, row: int | None = None) -> None:
        self.errors.append(Finding("error", code, message, None if row is None else row + 1))

    def _check_shape(
        self, cells: dict[str, list[Any]], required: tuple[str, ...], headers: list[str]
    ) -> bool:
        """Record missing columns, unequal lengths or a lack of rows. True if there are none."""
        lengths = {column: len(values) for column, values in cells.items()}
        if missing := [column for column in required if column not in cells]:
            message = f"no column {', '.join(missing)}: a gazetteer needs {', '.join(required)}"
            message += f", and this has {', '.join(map(str, headers)) or 'none'}"
            if missing == ["radius_km"]:
                message += ". `gazetteer build` derives radii from area_km2 or population"
            self._error("missing_column", message)
        elif len(set(lengths.values())) > 1:
            self._error("ragged", f"the columns differ in length: {lengths}")
        elif not lengths["name"]:
            self._error("empty", "the table has no rows")
        return not self.errors

    def _add_numbers(self, column: str, values: list[Any], required: bool) -> None:
        low, high = RANGES[column]
        numbers = np.full(len(values), np.nan)
        for row, value in enumerate(values):
            try:
                numbers[row] = number = _number(value, column)
            except (TypeError, ValueError, OverflowError):
                self._error("not_a_number", f"{column} is {value!r}, which is not a number", row)
                continue
            if required and math.isnan(number):
                self._error("missing_value", f"{column} is empty", row)
            elif number < low or number > high:
                span = f"above 0 and at most {high:g}" if low > 0 else f"from {low:g} to {high:g}"
                self._error("out_of_range", f"{column} is {number:g}, but must be {span}", row)
        self.numbers[column] = numbers

    def _check_rows(self) -> None:
        self.reject(np.array([not x for x in self.text("name")]), "missing_value", "name is empty")
        halves = np.isnan(self.number("centre_lat")) != np.isnan(self.number("centre_lon"))
        self.reject(halves, "missing_value", "give both centre_lat and centre_lon, or neither")
        self.errors.sort(key=lambda error: error.row or 0)
        lat, lon = np.abs(self.number("lat")), np.abs(self.number("lon"))
        if (lat > 90).any() and not (lat > 180).any() and not (lon > 90).any():
            message = "lat and lon look swapped: the values are possible only the other way round"
            self.errors.insert(0, Finding("error", "swapped_columns", message))


def read_csv(path: Path) -> dict[str, list[str]]:
    """The columns of a UTF-8 CSV file, as text, by header. Raises GazetteerError if unreadable."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            reader = csv.DictReader(file, restval="", strict=True)
            rows, headers = list(reader), reader.fieldnames or ()
    except (OSError, ValueError, csv.Error) as error:
        raise GazetteerError(f"cannot be read as a UTF-8 CSV file: {error}") from None
    for number, row in enumerate(rows, 1):
        if any(row.get(None, ())):
            raise GazetteerError(f"row {number} has more cells than the header: quote its commas")
    return {header: [row[header] for row in rows] for header in headers}


def _known_columns(columns: Columns) -> dict[str, list[Any]]:
    """The recognised columns under their standard names, whichever alias the table uses."""
    try:
        headers = {"_".join(re.findall(r"\w+", str(key).lower())): key for key in columns}
        return {
            column: list(columns[headers[found[0]]])
            for column in (*TEXTS, *RANGES)
            if (found := [name for name in (column, *ALIASES.get(column, ())) if name in headers])
        }
    except TypeError:
        raise GazetteerError("columns must map each column's name to a sequence") from None


def _is_null(value: Any) -> bool:
    """Whether a value is None, NaN or pandas' NA. The strings "None" and "nan" are not null."""
    if isinstance(value, float):
        return math.isnan(value)
    return not isinstance(value, str) and str(value) in ("None", "nan", "<NA>")


def _text(value: Any) -> str:
    return "" if _is_null(value) else " ".join(str(value).split())


def _number(value: Any, column: str) -> float:
    if isinstance(value, str):
        value = value.strip()
        if column == "population" and THOUSANDS.fullmatch(value):
            value = re.sub("[, ]", "", value)
        value = value.replace(",", ".") or None
    return math.nan if _is_null(value) else float(value)

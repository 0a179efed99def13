"""One look for every figure: narrow enough for a phone, in Okabe and Ito's colours."""

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

BLUE, ORANGE, VERMILION, GREY, INK = "#0072B2", "#E69F00", "#D55E00", "#8A8A8A", "#222222"
WIDTH, PRINT_DPI = 5.2, 300
_DRAWING = threading.RLock()
_SETTINGS: Any = {
    "font.size": 10.5,
    "text.parse_math": False,  # A "$" in a city's name is a dollar sign.
    "svg.fonttype": "none",
    "svg.hashsalt": "tweetetl",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "legend.frameon": False,
    "hatch.linewidth": 0.5,
}


@contextmanager
def styled() -> Iterator[None]:
    """Apply our Matplotlib settings inside a `with`. They are global, so threads take turns."""
    with _DRAWING, matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def new_figure(height: float) -> tuple[Figure, Axes]:
    figure = Figure((WIDTH, height), layout="constrained")
    return figure, figure.add_subplot()


def label(name: str, width: int = 22) -> str:
    """Shorten a name to fit an axis, and remove the characters that XML forbids."""
    text = "".join(character if character.isprintable() else " " for character in name)
    return text if len(text) <= width else text[: width - 1] + "…"


def encode(figure: Figure, kind: str, dpi: int = 170) -> bytes:
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
    figure.savefig(buffer := io.BytesIO(), format=kind, metadata=undated, dpi=dpi)
    return buffer.getvalue()

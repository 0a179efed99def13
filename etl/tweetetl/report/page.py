"""Lay the report out as one HTML page. Whatever comes from the data is escaped on its way in."""

import base64
from collections.abc import Iterable, Sequence
from html import escape

from matplotlib.figure import Figure

from .style import encode

_HEAD = """<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<link rel="icon" href="data:,"><title>tweetetl report</title>
<style>
body { font: 16px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 42rem;
  margin: 0 auto; padding: 1rem; overflow-wrap: anywhere }
h2 { margin-top: 2.2rem; border-bottom: 1px solid #ddd; break-after: avoid }
figure { margin: 1rem 0; break-inside: avoid }
img { display: block; width: 100%; max-width: 36rem; margin: auto }
figcaption, .note { color: #555; font-size: .9rem }
table { border-collapse: collapse; width: 100%; font-size: .9rem; margin: 1rem 0 }
th, td { padding: .25rem .4rem; border-bottom: 1px solid #eee; text-align: left; vertical-align: top }
th, td:first-child { overflow-wrap: break-word; max-width: 8rem }
.numbers :is(th, td):not(:first-child) { text-align: right; font-variant-numeric: tabular-nums;
  overflow-wrap: break-word }
tr, li { break-inside: avoid }
ul { list-style: none; padding: 0 }
li { border-left: 4px solid #0072B2; padding: .2rem .7rem; margin: .4rem 0 }
li.warn { border-color: #E69F00 }
@media print { body { font-size: 11pt; max-width: none } img { max-width: 13cm } }
</style></head><body>
"""  # noqa: E501


class Page:
    def __init__(self) -> None:
        self.figures: dict[str, Figure] = {}
        self._parts = [_HEAD]

    def text(self, text: str, tag: str = "p") -> None:
        self._parts.append(f"<{tag}>{escape(text)}</{tag}>")

    def note(self, text: str) -> None:
        self._parts.append(f'<p class="note">{escape(text)}</p>')

    def figure(self, name: str, figure: Figure, caption: str) -> None:
        """Add a figure as an image, in which a browser runs and fetches nothing."""
        self.figures[name] = figure
        source = "data:image/svg+xml;base64," + base64.b64encode(encode(figure, "svg")).decode()
        self._parts.append(
            f'<figure><img src="{source}" alt="{name} chart">'
            f"<figcaption>{escape(caption)}</figcaption></figure>"
        )

    def table(
        self, header: Sequence[str], rows: Iterable[Sequence[str]], numbers: bool = True
    ) -> None:
        def row(cells: Sequence[str], tag: str) -> str:
            return (
                "<tr>" + "".join(f"<{tag}>{escape(cell[:300])}</{tag}>" for cell in cells) + "</tr>"
            )

        body = "\n".join(row(cells, "td") for cells in rows)
        kind = "numbers" if numbers else "words"
        self._parts.append(
            f'<table class="{kind}"><thead>{row(header, "th")}</thead>{body}</table>'
        )

    def checks(self, found: Iterable[tuple[bool, str]]) -> None:
        starts = {True: "<li><b>Fine.</b>", False: '<li class="warn"><b>Take care.</b>'}
        items = (f"{starts[bool(fine)]} {escape(text)}</li>" for fine, text in found)
        self._parts.append(f"<ul>{''.join(items)}</ul>")

    def __str__(self) -> str:
        return "\n".join([*self._parts, "</body></html>\n"])

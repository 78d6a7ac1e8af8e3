"""Text for a terminal and HTML for a notebook, from one description."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

MOST_ROWS = 20


@dataclass
class Grid:
    """A table to show, as text. Numbers go to the right of their cells, and words to the left."""

    title: str
    headings: list[str]
    rows: list[list[str]]
    is_text: list[bool]


Part: TypeAlias = str | Grid


def cell(value: Any) -> str:
    if value is None or (isinstance(value, float | np.floating) and np.isnan(value)):
        return "-"
    if isinstance(value, list):
        return " ".join(map(cell, value))
    if not isinstance(value, float | np.floating):
        return str(value)
    return f"{value:.4g}" if abs(float(value)) < 10 else f"{round(float(value), 2):.10g}"


def grid(title: str, table: NDArray[np.void], columns: Sequence[str] | None = None, most: int = MOST_ROWS) -> Grid:
    """The table's first rows."""
    names = [name for name in columns or table.dtype.names or () if name in (table.dtype.names or ())]
    rows = [[cell(row[name]) for name in names] for row in table[:most]]
    if len(table) > most:
        title += f" (the first {most} of {len(table)})"
    return Grid(title, names, rows, [table.dtype[name].kind in "OU" for name in names])


def text_lines(part: Part) -> Iterator[str]:
    if isinstance(part, str):
        yield part
        return
    yield f"\n{part.title}".rstrip()
    rows = [part.headings, *part.rows] if any(part.headings) else part.rows
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = zip(row, widths, part.is_text, strict=True)
        yield "  ".join(text.ljust(width) if left else text.rjust(width) for text, width, left in cells).rstrip()


def html_row(tag: str, row: list[str], is_text: list[bool]) -> str:
    sides = ["left" if left else "right" for left in is_text]
    cells = (f'<{tag} style="text-align: {side}">{escape(text)}</{tag}>' for text, side in zip(row, sides, strict=True))
    return f"<tr>{''.join(cells)}</tr>"


def html_of(part: Part) -> str:
    if isinstance(part, str):
        return f"<p>{escape(part)}</p>"
    head = html_row("th", part.headings, part.is_text) if any(part.headings) else ""
    body = "".join(html_row("td", row, part.is_text) for row in part.rows)
    title = f"<p><b>{escape(part.title)}</b></p>" if part.title else ""
    return f"{title}<table><thead>{head}</thead><tbody>{body}</tbody></table>"


def page(parts: Sequence[Part]) -> str:
    """The classes keep a notebook's MathJax from reading a name that has dollar signs as a formula."""
    return f'<div class="tex2jax_ignore mathjax_ignore" style="overflow-x: auto">{"".join(map(html_of, parts))}</div>'


class Shown:
    """Shows itself as its `_parts`."""

    def _parts(self) -> list[Part]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return "\n".join(line for part in self._parts() for line in text_lines(part))

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        """IPython would otherwise print a dict's subclass as a dict."""
        printer.text(repr(self))

    def _repr_html_(self) -> str:
        return page(self._parts())

"""Measured rows, their targets, and their Markdown and JSON forms."""

import operator
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

COMPARISONS = {"≥": operator.ge, ">": operator.gt, "≤": operator.le, "<": operator.lt}
COLUMNS = ("Measure", "Ours", "Peer", "Ratio", "Target", "Result")
TIMES = "\N{MULTIPLICATION SIGN}"


@dataclass(frozen=True)
class Target:
    """A bound on our figure, or on the ratio of ours to the peer's."""

    comparison: str
    bound: float
    of_ratio: bool = False

    def __str__(self) -> str:
        if self == AHEAD:
            return "ahead"
        return f"{self.comparison} {self.bound:g}{TIMES if self.of_ratio else ''}"


AHEAD = Target(">", 1, of_ratio=True)


@dataclass(frozen=True)
class Row:
    """One comparison. A side that was not measured is None."""

    measure: str
    ours: float | None = None
    peer: float | None = None
    peer_name: str = ""
    target: Target | None = None
    decimals: int = 2
    # Goes to the JSON only: single timings, learning curves.
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def ratio(self) -> float | None:
        if self.ours is None or self.peer is None or self.peer <= 0:
            return None
        return self.ours / self.peer

    @property
    def met(self) -> bool | None:
        if self.target is None:
            return None
        value = self.ratio if self.target.of_ratio else self.ours
        if value is None:
            return None
        return bool(COMPARISONS[self.target.comparison](value, self.target.bound))


def record(row: Row) -> dict[str, Any]:
    return {**asdict(row), "ratio": row.ratio, "met": row.met}


def line(row: Row) -> str:
    ours, peer = (
        "" if value is None else f"{value:,.{row.decimals}f}"
        for value in (row.ours, row.peer)
    )
    return _cells(
        row.measure,
        ours,
        f"{peer} ({row.peer_name})" if peer else "",
        "" if row.ratio is None else f"{row.ratio:.4g}{TIMES}",
        str(row.target or ""),
        {True: "met", False: "**missed**", None: ""}[row.met],
    )


def table(rows: Iterable[Row]) -> str:
    header = [_cells(*COLUMNS), "|---|--:|--:|--:|--:|---|"]
    return "\n".join([*header, *map(line, rows)])


def _cells(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"

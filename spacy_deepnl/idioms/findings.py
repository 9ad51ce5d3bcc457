"""The table of judged phrases, with the evidence for each verdict."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

TYPES = ("non-compositional", "collocation", "regular", "ungrammatical")
IDIOM, COLLOCATION, REGULAR, UNGRAMMATICAL = range(4)

DECIMALS = 4


@dataclass
class Findings:
    """Columns of arrays, since there may be a million variants.

    phrases: From the most idiomatic.
    columns: An item for each phrase. `type` and `verdict` are indices into TYPES.
    variants: Columns for the phrases' variants, end to end. Each has the `word`, from
        `substitutes`, that takes one `place` of the phrase's `words`.
    """

    phrases: list[str] = field(default_factory=list)
    words: list[str] = field(default_factory=list)
    columns: dict[str, NDArray[Any]] = field(default_factory=dict)
    variants: dict[str, NDArray[Any]] = field(default_factory=dict)
    substitutes: list[str] = field(default_factory=list)

    def rows(self, which: slice = slice(None)) -> Iterator[dict[str, Any]]:
        columns = {name: _plain(name, c[which]) for name, c in self.columns.items()}
        names = ["phrase", *columns]
        for values in zip(self.phrases[which], *columns.values(), strict=True):
            yield dict(zip(names, values, strict=True))

    def evidence(self, number: int) -> dict[str, Any]:
        """The phrase's row, and its variants from the most frequent."""
        (row,) = self.rows(slice(number, number + 1))
        words, chosen = self.words[number].split(" "), self.variants["phrase"] == number
        place, word, count, log_probability = (
            _plain(name, self.variants[name][chosen])
            for name in ("place", "word", "count", "log_probability")
        )
        variants = [
            {
                "variant": " ".join([*words[:i], self.substitutes[w], *words[i + 1 :]]),
                "count": n,
                "log_probability": p,
            }
            for i, w, n, p in zip(place, word, count, log_probability, strict=True)
        ]
        return row | {"variants": sorted(variants, key=lambda v: -v["count"])}


def _plain(name: str, column: NDArray[Any]) -> list[Any]:
    """With None for a number that could not be measured."""
    if name in ("type", "verdict"):
        return [TYPES[kind] for kind in column.tolist()]
    if column.dtype.kind != "f":
        return list(column.tolist())
    return [
        x if x == x else None for x in column.astype(float).round(DECIMALS).tolist()
    ]

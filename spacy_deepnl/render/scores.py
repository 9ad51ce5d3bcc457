"""Scores by label, and confusion matrices, as HTML."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from markupsafe import Markup

from spacy_deepnl.render.markup import (
    BLUE,
    RED,
    bar,
    join,
    muted,
    table,
    tag,
    text_width,
)

Row = Mapping[str, Any]

FIRST_LABELS = 6  # the rest are folded away
FURTHER_CONFUSIONS = 30


def score_table(pipelines: Mapping[str, Sequence[Row]]) -> Markup:
    """For one pipeline or two, each with rows as `evaluate` gives them."""
    sides = [{row["label"]: row for row in rows} for rows in pipelines.values()]
    header = ["Label", "Gold", "Precision", "Recall", "F1"]
    if len(sides) > 1:
        header[2:] = *(f"F1, {name}" for name in pipelines), "Difference"
    rows = []
    for label in dict.fromkeys(label for side in sides for label in side):
        found = [side.get(label, Counter()) for side in sides]
        first, last = found[0], found[-1]
        cells = [tag("b", "All") if label is None else label, f"{first['support']:,}"]
        bars = [bar(row["score"]) for row in found]
        if len(sides) > 1:
            cells += *bars, f"{100 * (last['score'] - first['score']):+.1f}"
        else:
            cells += f"{first['precision']:.1%}", f"{first['recall']:.1%}", *bars
        rows.append(cells)
    numeric = [1, 4] if len(sides) > 1 else [1, 2, 3]
    shown, rest = rows[: FIRST_LABELS + 1], rows[FIRST_LABELS + 1 :]
    tables = [table(header, part, numeric=numeric, css=_EVEN) for part in (shown, rest)]
    more = tag("details", tag("summary", f"{len(rest)} more labels"), tables[1])
    return tables[0] + more if rest else tables[0]


def confusion_matrix(
    labels: Sequence[str],
    counts: Mapping[tuple[str, str], int],
    button: Callable[..., Markup],
) -> Markup:
    """The commonest confusions of other labels are listed beneath it.

    counts: By gold label and predicted label.
    button: Takes those two, and then the content and attributes of their cell.
    """
    errors = {pair: n for pair, n in counts.items() if pair[0] != pair[1]}
    # Right answers would outweigh the errors, so each kind has its own scale.
    most = {True: max(counts.values()), False: max(errors.values(), default=1)}

    def cell(gold: str, guess: str) -> Markup:
        if not (count := counts.get((gold, guess))):
            return _BLANK
        share = 0.1 + 0.5 * math.sqrt(count / most[gold == guess])
        look = f"--dn-share:{share:.0%};--dn-colour:{BLUE if gold == guess else RED}"
        title = f"Gold {gold}, predicted {guess}: {count:,}"
        text = count if count < 10_000 else f"{count // 1000}k"
        return button(gold, guess, text, css="dn-cell", style=look, title=title)

    golds = {gold for gold, _ in counts}
    is_roomy = len(labels) < 9
    fits = is_roomy and max(map(text_width, labels), default=0) < 5
    look = None if fits else "dn-upright"
    header = ["", *(tag("span", label, css=look) for label in labels)]
    rows = [[g, *(cell(g, guess) for guess in labels)] for g in labels if g in golds]
    shown = set(labels)
    outside = Counter({pair: n for pair, n in errors.items() if not {*pair} <= shown})
    further = join(
        button(*pair, " → ".join(pair), muted(f" {count:,}"), css="dn-chip") + " "
        for pair, count in outside.most_common(FURTHER_CONFUSIONS)
    )
    more = further and tag("details", tag("summary", "Other confusions"), further)
    css = "dn-matrix dn-roomy" if is_roomy else "dn-matrix"
    return table(header, rows, css=css) + more


_EVEN = "dn-table dn-even"
_BLANK = tag("span", Markup("&nbsp;"), css="dn-cell dn-blank")

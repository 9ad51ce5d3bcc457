"""From the labels of texts, as files spell them, to classes."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Mapping

from spacy_deepnl.files import InputError, StrPath, excerpt

logger = logging.getLogger(__name__)

POSITIVE, NEGATIVE, NEUTRAL = SENTIMENTS = "positive", "negative", "neutral"
KEEP = "keep"  # in place of a map: every label is a class
DROP = "_"
MAX_CLASSES = 1000

ClassMap = str | Mapping[str, str]  # KEEP, or labels and their classes

_NAMES = {name: name for name in SENTIMENTS} | {"pos": POSITIVE, "neg": NEGATIVE}
_WHOLE_NUMBER = re.compile(r"([-+\u2212]?)(\d{1,9})(?:[.,]0*)?")
_SIGNS = {"-1", "0", "1"}
_LABELS_SHOWN = 12


def sentiment_name(label: str) -> str | None:
    return _NAMES.get(label.casefold())


def plain_label(label: object) -> str:
    """One spelling for " POS" and "pos", and for 1, "+1" and a spreadsheet's "1.0"."""
    text = str(label).strip()
    if number := _WHOLE_NUMBER.fullmatch(text):
        return str(int(number[2]) * (1 if number[1] in "+" else -1))
    return text.casefold() if sentiment_name(text) else text


class LabelCensus:
    """The labels that have been read: how often, and where first in each file."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._lines: dict[StrPath, dict[str, int]] = {}

    def add(self, label: str, path: StrPath, line: int) -> None:
        self.counts[label] += 1
        if len(self.counts) > MAX_CLASSES:
            raise InputError(
                f"found more than the limit of {MAX_CLASSES:,} labels, such as "
                f"{excerpt(label)}; check that --label-column names the labels",
                path,
                line,
            )
        self._lines.setdefault(path, {}).setdefault(label, line)

    def classes(
        self, given: ClassMap, trained: Mapping[str, str] | None = None
    ) -> dict[str, str | None]:
        """Each label's class, or None if it is dropped. Logs the mapping.

        trained: What labels meant in a component's training, if the data is for one.
        """
        known = self.resolve(given, trained or {})
        shown = [
            f"{label} -> {'dropped' if known[label] == DROP else known[label]} ({n:,})"
            for label, n in sorted(self.counts.items())
        ]
        # A mapping that is more than spelling shows even where notes do not.
        is_plain = all((sentiment_name(k) or k) == name for k, name in known.items())
        level = logging.INFO if is_plain else logging.WARNING
        logger.log(level, "Labels: %s.", ", ".join(shown))
        return {k: None if name == DROP else name for k, name in known.items()}

    def resolve(self, given: ClassMap, trained: Mapping[str, str]) -> dict[str, str]:
        """As `classes`, but silent, and with DROP in place of None."""
        known = {k: name for k in self.counts if (name := sentiment_name(k))}
        others = self.counts.keys() - known.keys()
        remembered = self._matched(trained)
        if isinstance(given, str):
            known |= self._spellings(others, trained)
        elif given:  # beside a map, 0 and 1 are likely to be points on some other scale
            known |= self._matched(self._checked(given, trained))
        elif set(trained.values()) - {*SENTIMENTS, DROP}:
            known |= self._spellings(others, trained) | remembered
        elif others <= _SIGNS and not others <= remembered.keys():
            known |= remembered | self._numbers()
        else:
            known |= remembered
            if others - _SIGNS and not others & remembered.keys():
                known |= self._numbers()  # so that the error is at another label
        for label in self.counts:
            if label not in known:
                raise InputError(
                    f"found the label {excerpt(label)}, expected positive, negative, "
                    "neutral, pos, neg, 0/1 or -1/0/1; correct it, or map the labels "
                    f"({self._listed()}) as in --labels 1=negative,5=positive,3=_ (_ "
                    "drops one), or train on them as they are with --labels keep",
                    *self.first_place([label]),
                )
        return {label: known[label] for label in self.counts}

    def first_place(self, labels: Iterable[str]) -> tuple[StrPath | None, int | None]:
        wanted = set(labels)
        for path, lines in self._lines.items():
            if found := [lines[label] for label in wanted & lines.keys()]:
                return path, min(found)
        return None, None

    def require_two(self, classes: Iterable[str | None]) -> None:
        """classes: Those of the texts to train on."""
        found = {name for name in classes if name is not None}
        if len(found) < 2:
            what = f"only the class {found.pop()!r}" if found else "no class"
            raise InputError(
                f"found {what} to train on, expected two or more; add texts of another "
                "class, or check --label-column and --labels",
                *self.first_place(self.counts),
            )

    def _numbers(self) -> dict[str, str]:
        if "-1" not in self.counts:
            return {"0": NEGATIVE, "1": POSITIVE}
        for path, lines in self._lines.items():
            if "0" in lines and "-1" not in lines:
                raise InputError(
                    "found 0 and no -1, where another file has -1, so 0 may be "
                    "negative or neutral; write the classes' names, or give "
                    "--labels=-1=negative,0=neutral,1=positive",
                    path,
                    lines["0"],
                )
        return {"-1": NEGATIVE, "0": NEUTRAL, "1": POSITIVE}

    def _matched(self, pairs: Mapping[str, str]) -> dict[str, str]:
        """The classes of those labels that are in `pairs`, in any case."""
        folded = {label.casefold(): name for label, name in pairs.items()}
        found = ((k, pairs.get(k, folded.get(k.casefold()))) for k in self.counts)
        return {label: name for label, name in found if name is not None}

    def _spellings(
        self, labels: set[str], trained: Mapping[str, str]
    ) -> dict[str, str]:
        """Whatever its case, a label is spelled as in training, or else as is usual."""
        usual = sorted(labels, key=lambda label: (self.counts[label], label))
        names = {name.casefold(): name for name in (*usual, *trained.values())}
        return {label: names[label.casefold()] for label in labels}

    def _checked(
        self, given: Mapping[str, str], trained: Mapping[str, str]
    ) -> dict[str, str]:
        """A label that a new model's data lacks, or an odd class, is often a typo."""
        pairs = {plain_label(k): sentiment_name(v) or v for k, v in given.items()}
        found = {label.casefold() for label in self.counts}
        absent = sorted(label for label in pairs if label.casefold() not in found)
        if absent and not trained:
            raise InputError(
                f"--labels names {', '.join(absent)}, but the data's labels are "
                f"{self._listed()}; correct the map"
            )
        odd = sorted(set(pairs.values()) - {*SENTIMENTS, DROP, *trained.values()})
        matched = self._matched(pairs)
        if odd and any(sentiment_name(matched.get(k, k)) for k in self.counts):
            raise InputError(
                f"--labels maps to {', '.join(odd)}, expected positive, negative, "
                "neutral or _ beside other sentiments; correct the map"
            )
        return pairs

    def _listed(self) -> str:
        labels = [label for label, _ in self.counts.most_common(_LABELS_SHOWN)]
        more = ", ..." if len(self.counts) > len(labels) else ""
        return ", ".join(excerpt(label, 20) for label in sorted(labels)) + more

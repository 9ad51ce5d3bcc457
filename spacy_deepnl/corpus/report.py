"""What reading gold data found, for showing to the user."""

from dataclasses import dataclass, field
from typing import NamedTuple

from spacy_deepnl.files import excerpt

MAX_EXAMPLES = 5


class MisalignedSpan(NamedTuple):
    path: str
    line: int
    text: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {excerpt(self.text)}"


@dataclass
class GoldReport:
    """Counts that `read_gold` adds to as it reads."""

    docs: int = 0
    tokens: int = 0
    unlabelled_tokens: int = 0
    overlapping_spans: int = 0
    misaligned_spans: int = 0
    misaligned_examples: list[MisalignedSpan] = field(default_factory=list)

    def add_misaligned(self, span: MisalignedSpan) -> None:
        self.misaligned_spans += 1
        if len(self.misaligned_examples) < MAX_EXAMPLES:
            self.misaligned_examples.append(span)

    def warnings(self) -> list[str]:
        """One line for each kind of annotation that could not be used."""
        lines = []
        if self.misaligned_spans:
            examples = "; ".join(map(str, self.misaligned_examples))
            lines.append(
                "Spans that miss token boundaries, treated as unknown: "
                f"{self.misaligned_spans:,} ({examples})"
            )
        if self.overlapping_spans:
            lines.append(
                "Spans left out for overlapping a longer one: "
                f"{self.overlapping_spans:,}"
            )
        return lines

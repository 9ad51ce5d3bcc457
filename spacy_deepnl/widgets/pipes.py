"""Finding an explorer's component, and running it at each keystroke."""

import re
from itertools import pairwise
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from spacy_deepnl.corpus.records import whole_characters

# After a sentence or a line, where no tokenizer looks across.
_BREAK = re.compile(r"(?:[.!?](?<=\w{3}.) |[\n\u3002])(?=\S)")
_STARTS = "token.is_sent_start"
_COLUMNS: list[Any] = ["ORTH", "SPACY", "NORM"]


class Runner:
    """Runs a component that reads bare tokens, on a text that is being edited.

    Tokenising takes the longest by far, so only sentences that changed are tokenised.
    Earlier components run only if one of them merges tokens or starts sentences.
    """

    def __init__(self, nlp: Language, pipe: Any) -> None:
        names = nlp.pipe_names[: nlp.pipe_names.index(pipe.name) + 1]
        earlier = map(nlp.get_pipe_meta, names[:-1])
        if not any(m.retokenizes or _STARTS in m.assigns for m in earlier):
            names = [pipe.name]
        self._nlp, self._skipped = nlp, [n for n in nlp.pipe_names if n not in names]
        self._tokens: dict[str, Any] = {}
        self._last: tuple[str, Doc] | None = None

    def __call__(self, text: str) -> Doc:
        if self._last is None or self._last[0] != text:
            doc = self._tokenise(whole_characters(text))
            self._last = text, self._nlp(doc, disable=self._skipped)
        return self._last[1]

    def _tokenise(self, text: str) -> Doc:
        cuts = [0, *(found.end() for found in _BREAK.finditer(text)), len(text)]
        pieces, known = [text[a:b] for a, b in pairwise(cuts)], self._tokens
        self._tokens = {
            p: known[p] if p in known else self._nlp.make_doc(p).to_array(_COLUMNS)
            for p in pieces
        }
        words, spaces, norms = np.concatenate([self._tokens[p] for p in pieces]).T
        doc = Doc(self._nlp.vocab, words=words.tolist(), spaces=spaces.tolist())
        return doc.from_array(_COLUMNS[-1:], norms.copy())


def find_pipe(nlp: Language, factory: str) -> Any:
    """The last enabled component of that kind, or None."""
    pipes = [
        p for name, p in nlp.pipeline if nlp.get_pipe_meta(name).factory == factory
    ]
    return pipes[-1] if pipes else None


def lacks(nlp: Language, what: str, command: str) -> str:
    names = ", ".join(nlp.pipe_names) or "blank"
    return f"This pipeline ({names}) has no {what}. Make one that has with {command}."

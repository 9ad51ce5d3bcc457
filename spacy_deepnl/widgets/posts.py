"""Finding example posts for a name."""

from bisect import bisect_right
from itertools import accumulate
from typing import Any

from spacy_deepnl.corpus.passages import PassageReader


class Posts:
    """A corpus as one string, since nothing searches faster than `str.find`.

    corpus: As for `resolve_morphs`.
    """

    def __init__(
        self, corpus: Any, encoding: str = "utf-8", text_column: str | int | None = None
    ) -> None:
        passages = PassageReader(encoding, text_column).read(corpus)
        texts = (_text(passage.content) for passage in passages)
        self._texts = list(dict.fromkeys(texts))
        self._starts = [0, *accumulate(len(text) + 1 for text in self._texts)]
        self._lower = _lower("\n".join(self._texts))
        self._found: dict[str, list[dict[str, Any]]] = {}

    def examples(self, name: str, count: int = 3) -> list[dict[str, Any]]:
        """The first posts that have it, each with its `text`, `start` and `end`."""
        if name not in self._found:
            self._found[name] = self._search(_lower(name), count)
        return self._found[name]

    def _search(self, name: str, count: int) -> list[dict[str, Any]]:
        found: list[dict[str, Any]] = []
        text, at = self._lower, 0
        while len(found) < count and (at := text.find(name, at)) >= 0:
            end = at + len(name)
            if _joins(text[at - 1 : at + 1]) or _joins(text[end - 1 : end + 1]):
                at += 1
                continue
            post = bisect_right(self._starts, at) - 1
            first, at = self._starts[post], self._starts[post + 1]
            place = {"start": end - len(name) - first, "end": end - first}
            found.append({"text": self._texts[post], **place})
        return found


def _text(content: str | list[str]) -> str:
    return content if isinstance(content, str) else " ".join(content)


def _lower(text: str) -> str:
    """Of the same length: only the Turkish İ lowers to two characters."""
    return text.replace("İ", "i").lower()


def _joins(pair: str) -> bool:
    """Whether they are in one word. From Thai on, scripts may have no spaces."""
    return len(pair) == 2 and pair.isalnum() and max(pair) < "\u0e00"

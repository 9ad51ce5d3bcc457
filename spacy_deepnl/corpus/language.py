"""Refusing Chinese text when the tokenizer would take each clause for one word."""

import re
from collections.abc import Iterable, Iterator
from typing import Protocol

from spacy.language import Language

from spacy_deepnl.corpus.tokenizer import RULE_BASED
from spacy_deepnl.files import InputError, StrPath

HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"

SAMPLE_CHARACTERS = 20_000
SAMPLE_TEXTS = 500
LEAST_CHARACTERS = 5  # fewer may be a name, in any language

_HAN = re.compile(f"[{HAN}]")
_KANA_OR_HANGUL = re.compile("[\u3041-\u30fa\uff66-\uff9d\u1100-\u11ff\uac00-\ud7a3]")
_OTHER_WORD = re.compile(rf"[^\W\d_{HAN}]+")


class _HasText(Protocol):
    @property
    def text(self) -> str: ...


def check_language(
    nlp: Language, sample: str, path: StrPath | None, *, trained: bool = False
) -> None:
    """Raise InputError if `sample` is mostly Chinese and `nlp` cannot segment it.

    trained: The user named the pipeline, so the fix is another one, not an option.
    """
    kind = type(nlp.tokenizer)
    is_stock = kind in RULE_BASED or kind.__module__.startswith("spacy.")
    if is_stock and nlp.lang not in ("zh", "ja") and _is_mostly_chinese(sample):
        fix = "use a pipeline trained with" if trained else "give"
        raise InputError(
            f"the text is mostly Chinese, which the tokenizer for {nlp.lang!r} cannot "
            f"split into words; {fix} --lang zh",
            path,
        )


def checking_language[T: _HasText](
    nlp: Language, items: Iterable[T], path: StrPath | None, *, trained: bool = False
) -> Iterator[T]:
    """Pass Docs or records on, and check the first of them without reading ahead."""
    rest = iter(items)
    sample: list[str] = []
    size = 0
    for item in rest:
        sample.append(item.text[:SAMPLE_CHARACTERS])
        size += len(sample[-1])
        if size >= SAMPLE_CHARACTERS or len(sample) >= SAMPLE_TEXTS:
            check_language(nlp, "\n".join(sample), path, trained=trained)
            yield item
            yield from rest
            return
        yield item
    check_language(nlp, "\n".join(sample), path, trained=trained)


def _is_mostly_chinese(text: str) -> bool:
    n_han = len(_HAN.findall(text))
    return (
        n_han >= LEAST_CHARACTERS
        # Japanese and Korean use these characters too, but never alone for long.
        and n_han > 10 * len(_KANA_OR_HANGUL.findall(text))
        # A Chinese word has about two characters.
        and n_han > 2 * len(_OTHER_WORD.findall(text))
    )

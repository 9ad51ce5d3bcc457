"""A tokenizer that gives Chinese words, and leaves the rest of a mixed post whole."""

import re
from collections.abc import Callable
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import DummyTokenizer, registry
from spacy.vocab import Vocab
lazy import rjieba

from spacy_deepnl.corpus.language import HAN
from spacy_deepnl.corpus.names import WholeNames
from spacy_deepnl.corpus.sentences import align_words

CHINESE_TOKENIZER = "spacy_deepnl.ChineseTokenizer.v1"

# Jieba makes a token of each of these itself, so most posts need only one call of it.
_PUNCTUATION = "\uff0c。\uff01\uff1f、\uff1a\uff1b“”\uff08\uff09《》【】"
_ACCENTS = "\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff"
# Variation selectors, the keycap, skin tones, and the tags that spell regional flags.
_MODIFIERS = "\ufe0e\ufe0f\u20e3\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f"
_NO_KEYCAP = "(?![\ufe0f\u20e3])"
_LETTER = rf"[^\W{HAN}]"
_LETTERS = f"{_LETTER}+{_NO_KEYCAP}"
_NAME = rf"\w[\w{_ACCENTS}]*{_NO_KEYCAP}"
_IN_LINK = rf"(?:{_LETTER}|[-.~:/?#@!$&*+,;=%])"

# The first that matches wins. Whatever can fail after a repeat is bounded, so that the
# time is linear in the text.
_TOKENS = [
    # A link. Chinese is part of it only where a name can start; "//@" is a repost.
    rf"""(?:(?i:https?://|ftp://|www\.)|[A-Za-z0-9][A-Za-z0-9.-]{{0,63}}\.[a-z]{{2,6}}(?=/))
        (?:(?!//@){_IN_LINK}|(?<=[/=])[{HAN}]+|\({_IN_LINK}{{0,64}}\))*(?<![.:?!,;*])""",
    r"[A-Za-z0-9][A-Za-z0-9_.+%-]{0,63}@[A-Za-z0-9-]{1,63}(?:\.[A-Za-z0-9-]+)+",
    rf"[Cc]\+\+|[CF]\#(?![{HAN}]{{1,48}}\#)",
    rf"""{_LETTERS}
        (?:[{_ACCENTS}]+{_LETTER}*|['\u2019.&-]{_LETTERS}
          |(?<=\d)(?:,\d{{3}}(?!\d)|[:/]\d+{_NO_KEYCAP}))*
        (?:(?<=\d)[%\uff05])?""",
    # Weibo's topics have a closing mark, and may hold punctuation and single spaces.
    rf"\#{_NO_KEYCAP}(?=[^\#]{{0,48}}[{HAN}])[^\#\s](?:[ ]?[^\#\s]){{0,48}}\#",
    rf"\#{_NAME}(?:\#(?!{_LETTER}|[\ufe0f\u20e3]))?",
    rf"@{_NAME}(?:-{_NAME})*",
    rf"\[[{HAN}]{{1,4}}\]",  # Weibo's own emoji, as in [哈哈]
    "[\U0001f1e6-\U0001f1ff]{2}",  # a flag
    r"…+|—+|\.{2,}",
    rf"\S[{_MODIFIERS}{_ACCENTS}]*(?:\u200d[^\w\s][{_MODIFIERS}]*)*",
]
_find_pieces = re.compile(
    rf"([{HAN}{_PUNCTUATION}]+)|(?=\S)({'|'.join(_TOKENS)})", re.VERBOSE
).findall


@registry.tokenizers(CHINESE_TOKENIZER)
def create_chinese_tokenizer() -> Callable[[Language], ChineseTokenizer]:
    return _for_pipeline


def _for_pipeline(nlp: Language) -> ChineseTokenizer:
    return ChineseTokenizer(nlp.vocab)


class ChineseTokenizer(DummyTokenizer):
    """Segments Chinese with Jieba's dictionary. It has no state of its own to save."""

    def __init__(self, vocab: Vocab, names: WholeNames | None = None) -> None:
        self.vocab = vocab
        self.names = names or WholeNames()  # which components fill when they load
        self._cut = rjieba.cut

    def __call__(self, text: str) -> Doc:
        aligned = align_words(self.words(text), text)
        assert aligned is not None, "every character but white space is in a token"
        return Doc(self.vocab, *aligned)

    def words(self, text: str) -> list[str]:
        """The tokens of `self(text)` that are not white space."""
        return self.names.split(text, self._segment)

    def _segment(self, text: str) -> list[str]:
        words: list[str] = []
        for chinese, other in _find_pieces(text):
            if other:
                words.append(other)
            else:
                words += self._cut(chinese)
        return words

    def __reduce__(self) -> tuple[Any, ...]:
        return ChineseTokenizer, (self.vocab, self.names)

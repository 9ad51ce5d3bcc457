"""spaCy's rule-based tokenizer, with a cache that holds a corpus's common chunks.

spaCy's own cache is small, stops filling at a text's first special case, and does not
fill at all in a memory zone.
"""

from collections.abc import Callable
from itertools import chain, islice
from typing import Any

from spacy import util
from spacy.attrs import NORM, ORTH, intify_attrs
from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc

from spacy_deepnl.corpus.chunks import Shapes, find_joints
from spacy_deepnl.kernels import index_joints, look_up_chunks

TOKENIZER = "spacy_deepnl.Tokenizer.v1"

MAX_CHUNKS = 300_000
MAX_CHUNK_LENGTH = 64
# spaCy tokenises this much in about the time that reading the rules takes.
CHARACTERS_BEFORE_CACHING = 20_000

# As `look_up_chunks` takes them. A word is its text or its hash.
_Entry = tuple[str | int, ...] | list[tuple[str, bool, str | None]]


@util.registry.tokenizers(TOKENIZER)
def create_tokenizer() -> Callable[[Language], CachingTokenizer]:
    return _for_pipeline


def _for_pipeline(nlp: Language) -> CachingTokenizer:
    rules = nlp.Defaults
    prefixes, suffixes, infixes = rules.prefixes, rules.suffixes, rules.infixes
    return CachingTokenizer(
        nlp.vocab,
        rules.tokenizer_exceptions,
        util.compile_prefix_regex(prefixes).search if prefixes else None,
        util.compile_suffix_regex(suffixes).search if suffixes else None,
        util.compile_infix_regex(infixes).finditer if infixes else None,
        rules.token_match,
        rules.url_match,
    )


class CachingTokenizer(Tokenizer):  # type: ignore[misc]
    """Gives the Docs that `Tokenizer` gives, and is saved in the same format."""

    _chunks: _Chunks | None = None
    _characters = 0

    def __call__(self, string: str) -> Doc:
        if (chunks := self._chunks) is None:
            self._characters += len(string)
            if self._characters < CHARACTERS_BEFORE_CACHING:
                return super().__call__(string)
            chunks = self._chunks = _Chunks(self)
        return chunks.make_doc(string) if chunks.suffice else super().__call__(string)

    def _flush_cache(self) -> None:
        """spaCy calls this whenever a rule changes."""
        self._chunks, self._characters = None, 0
        super()._flush_cache()


class _Chunks:
    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        self._vocab = tokenizer.vocab
        self._shapes = Shapes(tokenizer)
        self._joints = index_joints(find_joints(tokenizer))
        self._known: dict[str, _Entry] = {}
        specials = map(intify_attrs, chain.from_iterable(tokenizer.rules.values()))
        self._normed = {token[ORTH] for token in specials if NORM in token}
        # No joint covers a special case that reaches into the white space beside it.
        self.suffice = all(case.strip() in (case, "") for case in tokenizer.rules)

    def make_doc(self, text: str) -> Doc:
        words, spaces, norms = look_up_chunks(
            text, self._known, self._joints, self._learn
        )
        doc = Doc(self._vocab, words, spaces)
        for i, norm in norms:
            doc[i].norm_ = norm
        return doc

    def _learn(self, chunk: str) -> _Entry:
        entry: Any = self._shapes.guess(chunk) or self._tokenize(chunk)
        if len(chunk) <= MAX_CHUNK_LENGTH:
            # Doc takes a hash three times as fast, but a zone's hashes end with it.
            if isinstance(entry, tuple) and not self._vocab.in_memory_zone:
                entry = tuple(map(self._vocab.strings.add, entry))
            if len(self._known) >= MAX_CHUNKS:
                # Frequent chunks came early. The other half follows the text's drift.
                self._known = dict(islice(self._known.copy().items(), MAX_CHUNKS // 2))
            self._known[chunk] = entry
        return entry

    def _tokenize(self, chunk: str) -> _Entry:
        doc = Tokenizer.__call__(self._tokenizer, chunk)
        words = tuple([token.text for token in doc])
        if " " in chunk or not self._normed.isdisjoint(words):
            return [
                (t.text, bool(t.whitespace_), None if t.norm == t.lex.norm else t.norm_)
                for t in doc
            ]
        self._shapes.learn(chunk, words)
        return words


# The classes whose every cut follows from their rules; a subclass may do anything.
RULE_BASED = (Tokenizer, CachingTokenizer)

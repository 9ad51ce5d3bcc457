"""From an idiom's dictionary form to the ways in which it may be written."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from spacy_deepnl.idioms import english
from spacy_deepnl.idioms.text import fold
from spacy_deepnl.kernels import Limit, Role, Symbol

HYPHENS = ("-", "\u2010", "\u2011")
QUOTES = tuple("'\"\u2018\u201c\u201d")
CLITICS = ("'s", "'m", "'d", "'re", "'ve", "'ll", "n't")
ANYTHING = "*"

_OBJECTS = ("someone", "somebody", "something", "sb", "sth")
_AFTER_VERB = english.FUNCTION_WORDS | {*_OBJECTS, "one", "oneself"}
_VERBS = english.VERBS | english.RARER_VERBS
_BOUND = english.FUNCTION_WORDS | english.AUXILIARIES | english.OPENERS | {*CLITICS}
_BRACKETED_SLOT = re.compile(
    rf"[(\[] ((?:{'|'.join(_OBJECTS)}|one|oneself|your|yourself)(?: 's)?) [)\]]"
)
_ARTICLES = {"the": Symbol.DEFINITE, "a": Symbol.INDEFINITE, "an": Symbol.INDEFINITE}
_STATIVE = ("be", "have", "get", "go", "come", "become", "look")
_AFTER_OBJECT = english.PREPOSITIONS | english.PARTICLES
_NO_NOUN = {*english.FUNCTION_WORDS, *Symbol, "oneself", "yourself"}
_CLAUSAL = {*english.BREAKS, *english.OBJECTS, Symbol.OBJECT, Symbol.COMMA}


class Word(NamedTuple):
    text: str
    forms: tuple[str, ...]  # its other spellings in this place


Element = Word | int  # or a Symbol


class Grammar:
    """What is known of a language: much of English, and of others the stop words.

    forms: Further inflections of any word, from the user.
    """

    def __init__(
        self,
        lang: str,
        stop_words: Collection[str],
        forms: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        self.is_english = lang == "en"
        self.capitalises_nouns = lang in ("de", "lb")
        self.stop_words = stop_words
        self.function_words = english.FUNCTION_WORDS if self.is_english else stop_words
        self.forms = {} if forms is None else forms

    def without_notation(self, words: Sequence[str]) -> list[str]:
        """Without what dictionaries add: "to pull (someone's) leg"."""
        if not self.is_english:
            return list(words)
        plain = _BRACKETED_SLOT.sub(r"\1", " ".join(words)).split()
        is_infinitive = (
            len(plain) > 2
            and plain[0] == "to"
            and plain[1] in _VERBS
            and " ".join(plain[1:]) not in english.FIXED_INFINITIVES
        )
        return plain[1:] if is_infinitive else plain

    def parse(
        self, words: Sequence[str], verbs: Collection[str] = _VERBS
    ) -> list[Element]:
        """words: In lower case."""
        words = [word for word in words if word not in HYPHENS] or words
        # An open slot at an edge has no extent to find.
        loose = (*_OBJECTS, ANYTHING, ",", ".", "!", "?")
        while len(words) > 2 and words[-1] in loose:
            words = words[:-1]
        while len(words) > 2 and words[0] in loose and words[1] != "'s":
            words = words[1:]
        return list(self._elements(words, verbs))

    def passive(self, elements: list[Element]) -> list[Element] | None:
        """The order of "the cat was let out of the bag", if a verb has an object."""
        verb, *rest = elements
        if not self.is_english or not isinstance(verb, Word) or verb.text in _STATIVE:
            return None
        texts = [e.text if isinstance(e, Word) else e for e in rest]
        start = int(bool(texts) and texts[0] in english.PARTICLES)
        ends = (i for i in range(start, len(rest)) if texts[i] in _AFTER_OBJECT)
        end = next(ends, len(rest))
        subject = texts[start:end]
        if not subject or subject[-1] in _NO_NOUN or not _CLAUSAL.isdisjoint(subject):
            return None
        is_led = subject[0] in (*_ARTICLES.values(), Symbol.OWNER, "all", "no")
        forms = english.participles(verb.text)
        if not (verb.forms and forms and (is_led or verb.text in english.LIGHT_VERBS)):
            return None
        # A lemma matches a Word's text, so that is the form in -ed, and never "run".
        participle = Word(forms[-1], (*forms[:-1], *self.forms.get(verb.text, ())))
        return [
            *rest[start:end],
            Symbol.PASSIVE,
            participle,
            *rest[:start],
            *rest[end:],
        ]

    def changes_allowed(self, elements: list[Element], max_gap: int) -> int:
        """Compounds ("red tape") and phrases of one content word ("on the house") stop
        being idioms when a word is put in. Verbs and longer phrases are freer."""
        words = [element.text for element in elements if isinstance(element, Word)]
        content = sum(word not in self.function_words for word in words)
        if content >= 2 and len(elements) >= 3:
            return max_gap
        return min(max_gap, 1) if self.is_english and words[0] in english.VERBS else 0

    def readings(self) -> Iterator[tuple[str, Element, int]]:
        """Tokens that match a Symbol, each with its cost."""
        yield ",", Symbol.COMMA, 0
        if not self.is_english:
            return
        for word in sorted(english.DETERMINERS):
            for article in (Symbol.DEFINITE, Symbol.INDEFINITE):
                yield word, article, Limit.CHANGE * (_ARTICLES.get(word) != article)
        yield from ((word, Symbol.OWNER, 0) for word in sorted(english.POSSESSIVES))
        yield from ((word, Symbol.OBJECT, 0) for word in sorted(english.OBJECTS))

    def roles(self) -> Iterator[tuple[str, int]]:
        yield from ((word, Role.HYPHEN) for word in HYPHENS)
        yield from ((word, Role.QUOTE) for word in QUOTES)
        if self.is_english:
            yield from ((word, Role.CLITIC) for word in ("'s", "'"))
            yield from ((word, Role.BREAK) for word in sorted(english.BREAKS))
            yield from ((word, Role.HELPER) for word in sorted(english.PASSIVE_HELPERS))
            yield from (
                (word, Role.HELPER | Role.BE) for word in sorted(english.PASSIVE_VERBS)
            )

    def spellings(
        self, words: Sequence[str], known: Collection[str]
    ) -> Iterator[tuple[str, ...]]:
        """The phrase with a leading verb or a noun inflected, and with pronouns in its
        slots, as far as those words are `known`."""
        choices: list[list[str]] = []
        originals = iter(word for word in words if word in _ARTICLES)
        # Most of a corpus's phrases that start with a rarer verb use it as a noun.
        for element in self.parse(words, english.VERBS):
            if isinstance(element, Word):
                is_edge = not choices or element.text == words[-1]
                options = [element.text, *(element.forms if is_edge else ())]
            elif element in (Symbol.OBJECT, Symbol.OWNER):
                is_object = element == Symbol.OBJECT
                options = sorted(english.OBJECTS if is_object else english.POSSESSIVES)
            else:
                options = ["," if element == Symbol.COMMA else next(originals)]
            choices.append([word for word in dict.fromkeys(options) if word in known])
        return product(*choices)

    def plurals(self, word: str) -> list[str]:
        return english.plurals(word) if self.is_english else []

    def dangles(self, words: Sequence[str]) -> bool:
        """Whether it stops or starts where no phrase can: "announced that", "ca nt"."""
        if not (self.is_english and words):
            return False
        return (
            words[-1] in english.OPENERS
            or words[0] in (*CLITICS, *english.AUXILIARIES, *english.SUBJECTS)
            or tuple(words[-2:]) in english.CONTRACTIONS
        )

    def stands_alone(self, words: Sequence[str]) -> bool:
        """Whether it could be a unit of a query: not "of course" or "highly rated"."""
        first, last = words[0], words[-1]
        if not self.is_english:
            return first not in self.stop_words and last not in self.stop_words
        return not (
            first in _BOUND
            or (last in _BOUND and last not in english.PARTICLES)
            or last in ("ago", "not")
            or (first.endswith("ly") and first not in english.NOT_ADVERBS)
        )

    def has_weak_edge(self, words: Sequence[str]) -> bool:
        """Whether a stop word starts or ends it: "very good", but also "first aid"."""
        return words[0] in self.stop_words or (
            words[-1] in self.stop_words and not self.is_phrasal_verb(words)
        )

    def is_phrasal_verb(self, words: Sequence[str]) -> bool:
        return self.is_english and len(words) == 2 and words[1] in english.PARTICLES

    def uninflect(self, words: Sequence[str]) -> list[str]:
        """With a leading verb in its base form, where the next word shows it is one."""
        if self.is_english and words[1] != "of" and words[1] in _AFTER_VERB:
            return [english.BASE_FORMS.get(words[0], words[0]), *words[1:]]
        return list(words)

    def head(self, words: Sequence[str]) -> int:
        """Which word a parser would likely make the head, unless a verb leads."""
        if not self.is_english or words[0] in english.PREPOSITIONS:
            return 0
        later = (i for i, word in enumerate(words) if word in english.PREPOSITIONS)
        return next(later, len(words)) - 1

    def _elements(
        self, words: Sequence[str], verbs: Collection[str]
    ) -> Iterator[Element]:
        rest = iter(enumerate(words))
        for i, word in rest:
            following = words[i + 1] if i + 1 < len(words) else None
            is_inner = 0 < i < len(words) - 1
            if word in (",", ANYTHING) and is_inner:
                yield Symbol.COMMA if word == "," else Symbol.OBJECT
            elif not self.is_english:
                yield Word(word, tuple(self.forms.get(word, ())))
            elif word in (*_OBJECTS, "one") and following == "'s":
                next(rest)
                yield Symbol.OWNER
            elif (word in _OBJECTS and is_inner) or word == "your":
                yield Symbol.OWNER if word == "your" else Symbol.OBJECT
            elif word in _ARTICLES:
                yield _ARTICLES[word]
            else:
                if i:
                    is_verb = word in english.VERBS and words[i - 1] in ("and", "or")
                else:
                    is_verb = word in verbs or following in _AFTER_VERB
                forms = _english_forms(word, i == 0, is_verb)
                yield Word(word, (*forms, *self.forms.get(word, ())))


@lru_cache(1 << 16)
def _english_forms(word: str, is_first: bool, is_verb: bool) -> list[str]:
    if word in ("oneself", "yourself"):
        return sorted(english.REFLEXIVES)
    if word in english.FUNCTION_WORDS or not word.isalpha():
        return []
    if is_verb or is_first:
        # "Courted disaster" is safe to look for, but not "news deal" for "new deal".
        return [f for f in english.verb_forms(word) if is_verb or f[-1] != "s"]
    return english.plurals(word)


def split_phrase(tokens: Iterable[str]) -> list[str]:
    return [fold(token) for token in tokens if not token.isspace()]


def join_phrase(words: Sequence[str]) -> str:
    """With spaces, except where English splits a word at an apostrophe."""
    return "".join(w if w in CLITICS else f" {w}" for w in words).lstrip()

"""How far into a word a tokenizer's regular expressions can see."""

import math
import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

# The standard library's parser has no public name.
_parser: Any = vars(re)["_parser"]


class _Sight(NamedTuple):
    """What part of a pattern can do in a text of letters and certain marks."""

    needs_mark: bool
    letters: float  # the most that it looks at


_NO_LETTER, _ONE_LETTER = _Sight(False, 0), _Sight(False, 1)


class Reach:
    """A safe bound, read from the patterns, on what the rules for affixes can see.

    rules: Methods of compiled patterns. Any other callable may see everything.
    """

    def __init__(self, rules: Iterable[Callable[..., Any] | None]) -> None:
        patterns = [getattr(rule, "__self__", None) for rule in rules if rule]
        self._trees = [
            _parser.parse(pattern.pattern, pattern.flags)
            if isinstance(pattern, re.Pattern)
            else [("OPAQUE", None)]
            for pattern in patterns
        ]
        self._members: dict[int, set[str] | None] = {}

    def letters(self, marks: frozenset[str]) -> float:
        """The most letters that a rule looks at, in a text of letters and `marks`.

        It is infinite if a rule might match without one of the marks.
        """
        sight = self._either(self._trees, marks)
        if sight is None:
            return 0
        return sight.letters if sight.needs_mark else math.inf

    def _either(self, options: Any, marks: frozenset[str]) -> _Sight | None:
        """None, here and below, if there can be no match."""
        sights = [s for nodes in options if (s := self._sequence(nodes, marks))]
        if not sights:
            return None
        return _Sight(all(s[0] for s in sights), max(s[1] for s in sights))

    def _sequence(self, nodes: Any, marks: frozenset[str]) -> _Sight | None:
        needs_mark, letters = _NO_LETTER
        for kind, value in nodes:
            if (sight := self._node(str(kind), value, marks)) is None:
                return None
            needs_mark |= sight.needs_mark
            letters += sight.letters
        return _Sight(needs_mark, letters)

    def _node(self, kind: str, value: Any, marks: frozenset[str]) -> _Sight | None:
        match kind:
            case "LITERAL" | "IN":
                members = self._marks_in(value)
                if members is None:
                    return _ONE_LETTER
                return None if marks.isdisjoint(members) else _Sight(True, 0)
            case "ANY" | "NOT_LITERAL":
                return _ONE_LETTER
            case "AT":
                return _ONE_LETTER if "BOUNDARY" in str(value) else _NO_LETTER
            case "BRANCH":
                return self._either(value[-1], marks)
            case "SUBPATTERN" | "ASSERT":
                return self._sequence(value[-1], marks)
            case "ASSERT_NOT":
                inner = self._sequence(value[-1], marks) or _NO_LETTER
                return _Sight(False, inner.letters)
            case "MAX_REPEAT" | "MIN_REPEAT":
                least, most, nodes = value
                if (once := self._sequence(nodes, marks)) is None:
                    return None if least else _NO_LETTER
                return _Sight(once.needs_mark and least > 0, once.letters * most)
        return _Sight(False, math.inf)

    def _marks_in(self, value: Any) -> set[str] | None:
        """The characters of a literal or a class, or None if one may be a letter."""
        if isinstance(value, int):
            return None if chr(value).isalpha() else {chr(value)}
        if id(value) not in self._members:
            self._members[id(value)] = _read_class(value)
        return self._members[id(value)]


def _read_class(items: Any) -> set[str] | None:
    members = set()
    for kind, value in items:
        if str(kind) not in ("LITERAL", "RANGE"):
            return None
        first, last = value if str(kind) == "RANGE" else (value, value)
        for character in map(chr, range(first, last + 1)):
            if character.isalpha():
                return None
            members.add(character)
    return members

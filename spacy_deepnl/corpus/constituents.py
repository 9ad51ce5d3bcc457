"""Dependency trees from phrase structure, so that a parser can learn from it."""

from collections.abc import Sequence
from typing import NamedTuple

from spacy_deepnl.corpus.brackets import Bracket

ROOT, PUNCTUATION, WORD = "ROOT", "punct", "dep"

_CLAUSES = ("S", "SINV", "SQ", "SBARQ", "IP")
_FIRST, _LAST = 0, -1

# For the categories of the Penn treebanks: the children that may head a phrase, from
# the best down, each as an end to look from and the beginnings of their categories.
# Main verbs head their auxiliaries and clauses, which keeps arguments close to them.
_VERBAL = [
    (_FIRST, ("VP",)),
    (_FIRST, ("V", "MD", "AUX")),
    (_FIRST, ("S", "IP", "ADJP")),
]
_NOMINAL = [(_LAST, ("NN", "NR", "NT", "NX")), (_FIRST, ("NP", "WHNP")), (_LAST, ("",))]
_SUBORDINATE = [(_FIRST, ("S", "IP", "CP", "FRAG"))]
_PREPOSITIONAL = [(_FIRST, ("IN", "TO", "V", "RP")), (_FIRST, ("P",))]
_HEAD_RULES = {
    **dict.fromkeys([*_CLAUSES, "VP"], _VERBAL),
    **dict.fromkeys(["NP", "NML", "NX", "NAC", "WHNP", "QP"], _NOMINAL),
    **dict.fromkeys(["SBAR", "CP"], _SUBORDINATE),
    **dict.fromkeys(["PP", "WHPP"], _PREPOSITIONAL),
    "ADJP": [(_FIRST, ("JJ", "VB")), (_FIRST, ("ADJP",)), (_LAST, ("N",))],
    "ADVP": [(_LAST, ("RB", "AD"))],
}


class _Node(NamedTuple):
    start: int
    category: str  # a phrase's, or a word's tag
    head: int
    label: str  # that its head gets as a dependent


def to_dependencies(
    words: Sequence[str], tags: Sequence[str], phrases: list[Bracket]
) -> tuple[list[int], list[str]]:
    """Each word's head and label, from phrases in the order that they close.

    The label is the category of the largest phrase that the word heads. A category
    that has no rule takes its first child with the same initial, or else its first:
    a parser needs heads to be consistent more than to be right.
    """
    heads, labels = list(range(len(words))), [ROOT] * len(words)
    nodes: list[_Node] = []
    read = 0
    for start, end, category in [*phrases, (0, len(words), "")]:
        for i in range(read, end):
            is_word = any(map(str.isalnum, words[i]))
            nodes.append(_Node(i, tags[i], i, WORD if is_word else PUNCTUATION))
        read = end
        children = []
        while nodes and nodes[-1].start >= start:
            children.append(nodes.pop())
        category = category.partition("-")[0]  # NP-SBJ
        head = _find_head(category, children[::-1])
        for child in children:
            if child.head != head:
                heads[child.head], labels[child.head] = head, child.label
        nodes.append(_Node(start, category, head, category or WORD))
    return heads, labels


def _find_head(category: str, children: list[_Node]) -> int:
    children = [c for c in children if c.label != PUNCTUATION] or children
    for end, wanted in _HEAD_RULES.get(category, [(_FIRST, (category[:1],))]):
        if found := [child for child in children if child.category.startswith(wanted)]:
            return found[end].head
    return children[0].head

"""Rules that turn a tagged word into its lemma, chosen by its longest known ending."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import takewhile
from operator import eq

# Whether to keep the word's case, how many letters to drop from its end, what to add.
type Edit = tuple[bool, int, str]
# By tag, and then by lower-case ending.
type Rules = dict[str, dict[str, Edit]]

WORD_START = "\n"  # no word has one, so an ending that does is a whole word
LONGEST_ENDING = 7
UNCHANGED: Edit = (True, 0, "")


def find_lemma(rules: Rules, word: str, tag: str) -> str:
    keeps_case, dropped, added = _find_edit(rules.get(tag, {}), word.lower())
    text = word if keeps_case else word.lower()
    return text[: len(text) - dropped] + added or word


def learn_rules(uses: Iterable[tuple[str, str, str]]) -> Rules:
    """uses: Each token's text, tag and lemma."""
    lemmas: dict[str, dict[str, Counter[str]]] = defaultdict(
        lambda: defaultdict(Counter)
    )
    for word, tag, lemma in uses:
        lemmas[tag][word][lemma] += 1
    return {tag: _learn_tag(words) for tag, words in lemmas.items()}


def _learn_tag(lemmas: dict[str, Counter[str]]) -> dict[str, Edit]:
    """A word has its commonest edit, and an ending that of most of its words."""
    keeps_case = _keeps_case(lemmas)
    edits: dict[str, Counter[Edit]] = defaultdict(Counter)
    for word, counts in lemmas.items():
        for lemma, count in counts.items():
            edits[word.lower()][_edit_between(word, lemma, keeps_case)] += count
    votes: dict[str, Counter[Edit]] = defaultdict(Counter)
    for word, choices in edits.items():
        ((edit, _),) = choices.most_common(1)
        for ending in _endings(word):
            # An edit that reaches past an ending is no rule for it, but counts against.
            votes[ending][edit if edit[1] <= len(ending) else (keeps_case, 0, "")] += 1
    rules: dict[str, Edit] = {"": (keeps_case, 0, "")}
    for ending in sorted(votes, key=len):
        ((edit, count),) = votes[ending].most_common(1)
        shorter = _find_edit(rules, ending.removeprefix(WORD_START), whole=False)
        # One word is too little to go by, since it may be irregular or misspelt.
        margin = 0 if ending.startswith(WORD_START) else 1
        if count > votes[ending][shorter] + margin:
            rules[ending] = edit
    return rules


def _keeps_case(lemmas: dict[str, Counter[str]]) -> bool:
    """Whether most capitalised words have capitalised lemmas, as names do."""
    kept = [
        counts.most_common(1)[0][0][:1].isupper()
        for word, counts in lemmas.items()
        if word[:1].isupper()
    ]
    return 2 * sum(kept) > len(kept)


def _edit_between(word: str, lemma: str, keeps_case: bool) -> Edit:
    same = map(eq, word.lower(), lemma.lower() if keeps_case else lemma, strict=False)
    stem = sum(takewhile(bool, same))
    return keeps_case, len(word.lower()) - stem, lemma[stem:]


def _find_edit(rules: dict[str, Edit], word: str, whole: bool = True) -> Edit:
    endings = (e for e in _endings(word) if whole or not e.startswith(WORD_START))
    return next((rules[ending] for ending in endings if ending in rules), UNCHANGED)


def _endings(word: str) -> Iterator[str]:
    """From the longest."""
    yield WORD_START + word
    for start in range(max(len(word) - LONGEST_ENDING, 0), len(word) + 1):
        yield word[start:]

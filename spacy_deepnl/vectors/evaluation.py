"""Scores of word vectors on similarity and analogy tests."""

from collections import defaultdict

lazy from scipy.stats import spearmanr

from spacy_deepnl.corpus.word_tests import WordTest
from spacy_deepnl.vectors.table import Row, WordVectors


def score_word_test(vectors: WordVectors, test: WordTest) -> list[Row]:
    """The total, whose label is None, and then each section of analogies.

    Items with an unknown word count against the coverage, and not in the score.
    """
    return (
        _score_pairs(vectors, test) if test.pairs else _score_analogies(vectors, test)
    )


def _score_pairs(vectors: WordVectors, test: WordTest) -> list[Row]:
    known = [p for p in test.pairs if p.first in vectors and p.second in vectors]
    gold = [pair.score for pair in known]
    cosines = [vectors.similarity(pair.first, pair.second) for pair in known]
    is_defined = len(set(gold)) > 1 and len(set(cosines)) > 1
    score = float(spearmanr(gold, cosines)[0]) if is_defined else None
    return [_row(test, None, score, len(known), len(test.pairs))]


def _score_analogies(vectors: WordVectors, test: WordTest) -> list[Row]:
    results = vectors.check_analogies(analogy.words for analogy in test.analogies)
    sections = defaultdict(list)
    for analogy, result in zip(test.analogies, results, strict=True):
        if analogy.section is not None:
            sections[analogy.section].append(result)
    rows = []
    for label, part in [(None, results), *sections.items()]:
        covered = len(part) - part.count(None)
        score = part.count(True) / covered if covered else None
        rows.append(_row(test, label, score, covered, len(part)))
    return rows


def _row(
    test: WordTest, label: str | None, score: float | None, covered: int, support: int
) -> Row:
    return {
        "task": "similarity" if test.pairs else "analogy",
        "file": test.name,
        "label": label,
        "metric": "spearman" if test.pairs else "accuracy",
        "score": score,
        "coverage": covered / support,
        "covered": covered,
        "support": support,
    }

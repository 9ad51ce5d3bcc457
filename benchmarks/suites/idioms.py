"""Discovery runs on all of Wikipedia with default settings. NCTTI's compounds count if
they occur 5 times, inflected or not. MAGPIE is split by idiom, and a use counts as
found if its own idiom is marked over it; a use that is not marked is judged literal.
Segments are scored on STREUSLE's test set and DiMSUM's tweets, in lower case without
punctuation, against the unbroken strong expressions. gensim learns from the same
tokens, with its connector words, at the threshold that does best on STREUSLE's dev set.
A verbal idiom is found if a marked idiom that starts with a verb shares two words with
it. Matching runs on tokenised Docs; the Matcher gets only the unchanged forms, its
cheapest patterns. Learning collocations is one pass, from tokens that are ready in
memory or on disk. The whole commands run on raw text with all cores.
"""

import shutil
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate, pairwise
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import spacy
from scipy.stats import spearmanr
from spacy.language import Language
from spacy.matcher import Matcher
from spacy.scorer import PRFScore
from spacy.tokens import Doc

from spacy_deepnl.idioms import english
from spacy_deepnl.idioms.collocations import find_collocations
from spacy_deepnl.idioms.settings import IdiomSettings
from spacy_deepnl.idioms.text import Text
from spacy_deepnl.pipeline.idiom_gold import GoldIdioms

from .. import idiom_data, idiom_models, starter_idioms, wikipedia
from ..corpora import WHOLE, Corpus
from ..idiom_data import Sentence, Use
from ..models import kept
from ..report import AHEAD, Row, Target
from ..run import OURS, PEER, Run

QUARTER = Corpus("quarter", "50 MB of Wikipedia", megabytes=50)
PEER_THRESHOLDS = (5, 10, 20, 40, 80, 160, 320, 640, 1280)
IDIOM = "non-compositional"

Segment = Callable[[str], list[str]]


def _merger(folder: Path | str) -> Any:
    return spacy.load(folder).get_pipe("idioms")


def _listing(idioms: list[str]) -> Language:
    nlp = spacy.blank("en")
    pipe: Any = nlp.add_pipe("deepnl_idiom_merger", "idioms", config={"merge": False})
    pipe.add_idioms(idioms)
    return nlp


def _f1(guesses: list[bool], truths: list[bool]) -> float:
    return (
        200
        * float(np.sum(np.logical_and(guesses, truths)))
        / (sum(guesses) + sum(truths))
    )


def _seconds(work: Callable[[], object], repeats: int) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return median(once() for _ in range(repeats))


def compounds(run: Run) -> Iterator[Row]:
    sets = {
        "NCTTI": idiom_data.nctti(run.data),
        "dev compounds": idiom_data.own_ratings(),
    }
    idiom_data.check_disjoint(sets["dev compounds"], sets["NCTTI"])
    table = {row["phrase"]: row for row in _merger(idiom_models.rated(run)).table}
    for name, ratings in sets.items():
        pairs = [(table[p], r) for p, r in ratings.items() if table[p]["count"] >= 5]
        graded = [
            (row, -r.literalness) for row, r in pairs if r.literalness is not None
        ]
        rows, truths = zip(*graded, strict=True)
        scores = {
            "idiomaticity": [row["idiomaticity"] for row in rows],
            "vector distance alone": [-(row["vector_similarity"] or 0) for row in rows],
            "the paper's verdict": [row["verdict"] == IDIOM for row in rows],
            "collocation score": [row["collocation_score"] for row in rows],
        }
        is_test = name == "NCTTI"
        for title, values in scores.items():
            target = Target("≥", 0.7) if is_test and title == "idiomaticity" else None
            rho = float(spearmanr(values, truths)[0])
            yield Row(
                f"Spearman, {len(rows)} {name}: {title}", rho, target=target, decimals=3
            )
        answers = [r.is_idiom for _, r in pairs]
        collocation = [row["collocation_score"] for row, _ in pairs]
        guesses = {
            "type": [row["type"] == IDIOM for row, _ in pairs],
            "the paper's verdict": [row["verdict"] == IDIOM for row, _ in pairs],
            "collocation score over its median": [
                score > median(collocation) for score in collocation
            ],
            "always yes": [True] * len(pairs),
        }
        for title, guess in guesses.items():
            target = Target("≥", 65) if is_test and title == "type" else None
            yield Row(f"Yes/no F1, {name}: {title}", _f1(guess, answers), target=target)


def _is_marked(nlp: Language, uses: list[Use]) -> list[bool]:
    marked = []
    for use, doc in zip(uses, nlp.pipe(use.text for use in uses), strict=True):
        place = use.words[0][0], use.words[-1][1], use.idiom
        marked.append(GoldIdioms(doc, "idioms").find(*place) is not None)
    return marked


def _judgement(
    title: str, nlp: Language, uses: list[Use], target: Target | None = None
) -> Iterator[Row]:
    guesses, truths = _is_marked(nlp, uses), [use.is_figurative for use in uses]
    accuracy, majority = 100 * np.array([np.equal(guesses, truths), truths]).mean(1)
    yield Row(f"Accuracy, {title}", accuracy, majority, "majority", target)
    literal = _f1([not x for x in guesses], [not x for x in truths])
    yield Row(f"Macro-F1, {title}", (_f1(guesses, truths) + literal) / 2)


def found_uses(run: Run) -> Iterator[Row]:
    uses = list(idiom_data.magpie(run.data))
    nlp = _listing([use.idiom for use in uses])
    found = _is_marked(nlp, [use for use in uses if use.is_figurative])
    title = "MAGPIE figurative uses found, %"
    yield Row(title, 100 * sum(found) / len(found), target=Target("≥", 88))


def figurative(run: Run, vectors: bool) -> Iterator[Row]:
    uses = list(idiom_data.magpie(run.data))
    train, dev, test = (
        [u for u in uses if u.split == s] for s in ("train", "dev", "test")
    )
    idioms = [use.idiom for use in test]
    yield from _judgement("unseen idioms, no model", _listing(idioms), test)
    name = "with vectors" if vectors else "without vectors"
    folder = idiom_models.figurative(
        run, name.replace(" ", "-"), train, dev, vectors=vectors
    )
    nlp = spacy.load(folder, config={"components.idioms.merge": False})
    pipe: Any = nlp.get_pipe("idioms")
    pipe.add_idioms(idioms)
    yield from _judgement(f"unseen idioms, {name}", nlp, test, Target("≥", 83))
    pipe.threshold = 0
    matched = [u for u, found in zip(test, _is_marked(nlp, test), strict=True) if found]
    pipe.threshold = 0.5
    yield from _judgement(f"the same, only uses that match, {name}", nlp, matched)


def starter(run: Run) -> Iterator[Row]:
    nlp = spacy.load("spacy_deepnl")  # its lemmas and sentences bear on the matches
    pipe: Any = nlp.get_pipe("idioms")
    uses = [
        u for u in idiom_data.magpie(run.data) if starter_idioms.split_of(u) == "test"
    ]
    listed = [use for use in uses if use.idiom in pipe.idioms]
    yield Row("Starter: idioms", len(pipe.idioms), decimals=0)
    yield Row(
        "Starter: MAGPIE uses whose idiom it lists, %", 100 * len(listed) / len(uses)
    )
    yield from _judgement("starter, held-out uses of those", nlp, listed)


def score_verbal(doc: Doc, expressions: list[list[int]]) -> PRFScore:
    """Marks that start with no verb are neither hits nor false alarms."""
    counts, missed = PRFScore(), list(map(set, expressions))
    for span in (span for span in doc.spans["idioms"] if span[0].pos_ == "VERB"):
        own = {token.i for token in span._.idiom_tokens}
        if gold := next((e for e in missed if len(e & own) >= 2), None):
            missed.remove(gold)
            counts.tp += 1
        else:
            counts.fp += 1
    counts.fn += len(missed)
    return counts


def verbal(run: Run) -> Iterator[Row]:
    corpora = {
        "PARSEME": idiom_data.parseme_idioms(run.data),
        "STREUSLE": [
            sentence
            for split in ("dev", "test")
            for sentence in idiom_data.streusle(run.data, split, "V.VID")
        ],
    }
    nlp = spacy.load("spacy_deepnl", enable=["pos"])
    pipes = {
        "the starter": _merger("spacy_deepnl"),
        "Wiktionary's list": _listing(idiom_data.wiktionary(run.data)).get_pipe(
            "idioms"
        ),
    }
    for corpus, sentences in corpora.items():
        for name, pipe in pipes.items():
            counts = PRFScore()
            for words, expressions in sentences:
                counts += score_verbal(pipe(nlp(Doc(nlp.vocab, words))), expressions)
            title = f"{counts.tp + counts.fn} verbal idioms of {corpus}, {name}"
            yield Row(f"Precision, {title}", 100 * counts.precision, decimals=1)
            yield Row(f"Recall, {title}", 100 * counts.recall, decimals=1)


def queries(sentences: list[Sentence]) -> Iterator[tuple[str, set[tuple[int, int]]]]:
    """Each sentence as a query, with its segments."""
    for words, expressions in sentences:
        kept_words = [i for i, word in enumerate(words) if any(map(str.isalnum, word))]
        number = {i: n for n, i in enumerate(kept_words)}
        cuts = set(range(len(number) + 1))
        for expression in expressions:
            places = [number[i] for i in expression if i in number]
            if places and places[-1] - places[0] == len(places) - 1:
                cuts -= set(places[1:])
        if number:
            yield (
                " ".join(words[i] for i in number).lower(),
                set(pairwise(sorted(cuts))),
            )


def segment_f1(segment: Segment, sentences: list[Sentence], least_words: int) -> float:
    counts = PRFScore()
    for query, gold in queries(sentences):
        cuts = accumulate((len(unit.split()) for unit in segment(query)), initial=0)
        counts.score_set(
            *(
                {(a, b) for a, b in s if b - a >= least_words}
                for s in (pairwise(cuts), gold)
            )
        )
    return 100 * counts.fscore


def _phrases(sentences: Any) -> Any:
    from gensim.models.phrases import ENGLISH_CONNECTOR_WORDS, Phrases

    return Phrases(
        sentences,
        threshold=PEER_THRESHOLDS[0],
        connector_words=ENGLISH_CONNECTOR_WORDS,
        delimiter=" ",
    )


def _peer_segmenter(run: Run) -> Callable[[float, str], list[str]]:
    from gensim.models.phrases import FrozenPhrases

    def learn(scratch: Path) -> Path:
        with WHOLE.tokenized(run).open(encoding="utf-8") as lines:
            _phrases(map(str.split, lines)).freeze().save(str(scratch / "phrases"))
        return scratch / "phrases"

    model = FrozenPhrases.load(str(kept(run, run.work / PEER / "phrases", learn)))

    def segment(threshold: float, query: str) -> list[str]:
        model.threshold = threshold
        return list(model[query.split()])

    return segment


def segments(run: Run) -> Iterator[Row]:
    ours = _merger(idiom_models.discovered(run)).segment
    peer, dev = _peer_segmenter(run), idiom_data.streusle(run.data, "dev")
    corpora = {
        "STREUSLE": idiom_data.streusle(run.data, "test"),
        "DiMSUM": idiom_data.dimsum_tweets(run.data),
    }
    for kind, least in (("all segments", 1), ("segments of 2 or more words", 2)):
        best = max(
            PEER_THRESHOLDS, key=lambda t: segment_f1(partial(peer, t), dev, least)
        )
        for name, sentences in corpora.items():
            scores = (
                segment_f1(s, sentences, least) for s in (ours, partial(peer, best))
            )
            ours_f1, peer_f1 = scores
            yield Row(
                f"F1 of {kind}, {name}", ours_f1, peer_f1, f"Phrases, {best}", AHEAD
            )


def query_speed(run: Run) -> Iterator[Row]:
    segment = _merger(idiom_models.discovered(run)).segment
    segment("compile the tables")
    texts = [text for text, _ in queries(idiom_data.dimsum_tweets(run.data))]
    short = [" ".join(text.split()[-5:]) for text in texts]
    seconds = _seconds(lambda: list(map(segment, short)), 1)
    title = "Microseconds for a new query of 5 words"
    yield Row(title, 1e6 * seconds / len(short), target=Target("≤", 100), decimals=0)


def learning_speed(run: Run) -> Iterator[Row]:
    corpus = QUARTER.read(QUARTER.raw(run))
    tokens = int(corpus.counts.sum())
    passes = IdiomSettings(passes=1).passes_for(tokens)
    words, ids = np.array([w.lower() for w in corpus.words], object), corpus.ids.read()
    sentences = [
        words[part[:-1]].tolist() for part in np.split(ids, corpus.ends.read() + 1)
    ]
    ours = _seconds(
        lambda: find_collocations(Text(corpus), passes, english.CONNECTORS), run.repeats
    )
    peer = _seconds(lambda: _phrases(sentences), run.repeats)
    title = f"Learning collocations, tokens a second, {QUARTER.title}"
    yield Row(title, tokens / ours, tokens / peer, "Phrases", Target("≥", 10, True), 0)


def matching_speed(run: Run) -> Iterator[Row]:
    listed = [
        *idiom_data.wiktionary(run.data),
        *(u.idiom for u in idiom_data.magpie(run.data)),
    ]
    idioms = list(dict.fromkeys(listed))[:5000]
    nlp = _listing(idioms)
    matcher = Matcher(nlp.vocab)
    for idiom in idioms:
        matcher.add(idiom, [[{"LOWER": token.lower_} for token in nlp.make_doc(idiom)]])
    nlp("compile the trie")
    texts = wikipedia.take(wikipedia.paragraphs(run.data), 30_000)
    batches = [list(map(nlp.make_doc, texts)) for _ in range(run.repeats + 1)]
    docs = batches.pop()
    tokens = sum(map(len, docs))
    ours = _seconds(lambda: list(nlp.pipe(batches.pop())), run.repeats)
    peer = _seconds(lambda: list(map(matcher, docs)), run.repeats)
    title = f"Matching {len(idioms):,} idioms, tokens a second"
    yield Row(title, tokens / ours, tokens / peer, "Matcher", Target("≥", 10, True), 0)


def command(run: Run) -> Iterator[Row]:
    costs = {}
    with run.scratch() as scratch:
        for side in run.sides:
            name = "idioms" if side == OURS else "vectors"
            costs[side] = idiom_models.deepnl(
                name, WHOLE.raw(run), "-o", scratch / side
            )
        folder = idiom_models.discovered_folder(run)
        if OURS in costs and not folder.exists():
            shutil.move(scratch / OURS, folder)
    targets = Target("≤", 3, True), None, Target("<", 2000)
    for i, title in enumerate(("seconds", "CPU seconds", "peak MB")):
        ours, peer = (
            costs[side][i] if side in costs else None for side in (OURS, PEER)
        )
        yield Row(
            f"The whole command, {title}", ours, peer, "deepnl vectors", targets[i], 0
        )


# The command comes first, so that the other cases reuse its output.
CASES = {
    "idioms-command": command,
    "idioms-compounds": compounds,
    "idioms-found": found_uses,
    "idioms-figurative": partial(figurative, vectors=True),
    "idioms-figurative-bare": partial(figurative, vectors=False),
    "idioms-starter": starter,
    "idioms-verbal": verbal,
    "idioms-segments": segments,
    "idioms-query-speed": query_speed,
    "idioms-learning-speed": learning_speed,
    "idioms-matching-speed": matching_speed,
}

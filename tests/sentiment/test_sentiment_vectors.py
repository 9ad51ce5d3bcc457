import random
from collections import Counter

import numpy
import pytest
import spacy

import spacy_deepnl
from spacy_deepnl import InputError
from spacy_deepnl.corpus import ngrams as ngrams_module
from spacy_deepnl.corpus.ngrams import JoinedIds, NGrams
from spacy_deepnl.corpus.passages import PassageReader
from spacy_deepnl.corpus.tokens import TokenCorpus
from spacy_deepnl.kernels import train_ranking
from spacy_deepnl.vectors import ranking
from spacy_deepnl.vectors.keyed import KeyedTable
from spacy_deepnl.vectors.signs import class_signs
from spacy_deepnl.vectors.terms import choose_terms


def train(data, **options):
    settings = {"method": "sentiment", "dim": 16, "threads": 1, "sample": 0}
    return spacy_deepnl.train_vectors(data, **settings | options)


def separation(nlp, words):
    """The mean cosine within a polarity, less that between the two."""
    X = numpy.array(
        [nlp.vocab[w].vector for w in words["positive"] + words["negative"]]
    )
    X /= numpy.linalg.norm(X, axis=1, keepdims=True)
    return numpy.square(X[:8].mean(axis=0) - X[8:].mean(axis=0)).sum() / 2


def test_opposites_are_driven_apart_by_the_sentiment_loss(records, words):
    data = records(1000, negated=0)
    plain = separation(train(data, alpha=1.0), words)
    assert separation(train(data), words) > plain + 0.3


def test_steps_follow_the_gradient_of_the_papers_loss(monkeypatch, finite_differences):
    """On the very arrays that training hands to the kernel."""
    calls = []
    monkeypatch.setattr(ranking, "train_ranking", lambda *a: calls.append(a) or 0.0)
    data = [{"text": "a b c", "label": "pos"}, {"text": "d e f", "label": "neg"}]
    train(data, dim=2, min_count=1, alpha=0.3, ngrams=1, epochs=1)
    ((vectors, _, weights, _, examples, signs, shares, *_),) = calls
    vectors *= 10
    exact = vectors.astype("float64")
    layer, bias, output = numpy.split(weights.astype("float64"), [-3, -2])
    delta = numpy.where(examples[:, 2] < 3, 1, -1)  # a, b and c have the first rows

    def f(rows):
        return (exact[rows].reshape(len(rows), -1) @ layer + bias).clip(
            -1, 1
        ) @ output.T

    def loss():
        true, corrupt = f(examples[:, [0, 1, 2]]), f(examples[:, [0, 1, 3]])
        syntax = numpy.maximum(0, 1 - true[:, 0] + corrupt[:, 0])
        polarity = numpy.maximum(0, 1 - delta * true[:, 1] + delta * corrupt[:, 1])
        return (0.3 * syntax + 0.7 * polarity).sum()

    expected = finite_differences(loss, exact, step=1e-6)
    # With such large sums, AdaGrad's step is the gradient over 1,000.
    squares = numpy.full(len(vectors), 1e8, "float32"), numpy.ones_like(weights)
    arrays = vectors, squares[0], weights, squares[1], examples, signs, shares
    assert train_ranking(*arrays, 10, 0, 100) == pytest.approx(loss(), rel=1e-4)
    assert set(delta) == {-1, 1}
    assert abs(expected).max() > 1
    numpy.testing.assert_allclose((exact - vectors) * 1000, expected, atol=1e-3)


def test_signs_for_neutral_and_for_other_classes():
    signs = class_signs([None, "positive", "neutral", "negative"])
    assert signs.tolist() == [[1, 0], [1, 1], [1, 0], [1, -1]]
    assert (
        class_signs(["a", "b", "c"])[:, 1:].tolist() == (2 * numpy.eye(3) - 1).tolist()
    )


def test_ngrams_get_rows_and_are_centres_and_noise(records, monkeypatch, tmp_path):
    seen = []

    def spy(*arguments):
        seen.append(arguments[4])
        return train_ranking(*arguments)

    monkeypatch.setattr(ranking, "train_ranking", spy)
    train(records(300), output=tmp_path / "a.vec")
    names = KeyedTable.read(tmp_path / "a.vec").words
    assert {"was not", "the film was"} <= set(names)
    for column in numpy.concatenate(seen)[:, -2:].T:
        assert {names[row].count(" ") for row in set(column)} == {0, 1, 2}

    train(records(300), vectors=tmp_path / "a.vec", output=tmp_path / "b.vec")
    assert len((tmp_path / "b.vec").read_text("utf-8").splitlines()) == 1 + len(names)


def test_ngrams_are_counted_and_joined_without_changing_any_text(monkeypatch):
    monkeypatch.setattr(ngrams_module, "BLOCK", 50)
    rng = random.Random(0)
    texts = [rng.choices("abc", k=rng.randint(1, 9)) for _ in range(200)] + [
        list("axa")
    ]
    corpus = TokenCorpus(PassageReader().read(texts), spacy.blank("en"))
    terms = choose_terms(corpus, 2, False, {})
    ngrams = NGrams(corpus.ids, terms.rows, 3, 12, 100)
    expected = Counter(
        " ".join(text[i : i + n])
        for text in texts
        for n in (2, 3)
        for i in range(len(text) - n + 1)
    )
    names = ngrams.names(terms.words)
    counted = dict(zip(names, ngrams.counts.tolist(), strict=True))
    assert counted == {name: n for name, n in expected.items() if n >= 12}

    joined, spelled = JoinedIds(corpus.ids, ngrams, 0).read(), corpus.words + names
    assert joined.max() >= len(corpus.words)
    records = numpy.split(joined, corpus.ends.read()[:-1] + 1)
    assert [" ".join(spelled[i] for i in ids if i).split() for ids in records] == texts


def test_continuing_carries_polarity_to_words_that_the_corpus_lacks(
    records, words, tmp_path
):
    rng = numpy.random.default_rng(0)
    rows = {w: [0.2, *rng.normal(1, 0.3, 7)] for w in words["positive"]}
    rows |= {w: [-0.2, *rng.normal(1, 0.3, 7)] for w in words["negative"]}
    rows |= {"splendid": [0.2] + [1] * 7, "dreadful": [-0.2] + [1] * 7}
    start = tmp_path / "start.txt"
    start.write_text("".join(f"{w} {' '.join(map(str, v))}\n" for w, v in rows.items()))
    nlp = train(records(400, negated=0), vectors=start, dim=None)
    before = (7 - 0.04) / (7 + 0.04)
    assert nlp.vocab["splendid"].similarity(nlp.vocab["dreadful"]) < before - 0.05


def test_a_rare_word_takes_after_words_that_are_spelled_like_it(records):
    """Only neutral texts have them."""
    rare = [{"text": "so loveliest or nastiest", "label": "neutral"}] * 5
    vocab = train(records(400, negated=0) + rare, ngrams=1).vocab
    gap = vocab["loveliest"].vector - vocab["nastiest"].vector
    axis = vocab["good"].vector - vocab["bad"].vector
    assert gap @ axis > 0.4 * numpy.linalg.norm(gap) * numpy.linalg.norm(axis)


@pytest.mark.parametrize("covers", [True, False])
def test_the_component_only_stretches_given_vectors_that_cover_its_texts(
    records, words, quick_train, tmp_path, covers
):
    names = words["positive"] + words["negative"] + ["the", "was", "."] * covers
    table = numpy.random.default_rng(0).normal(size=(len(names), 8)).astype("float32")
    KeyedTable(names, table).write(tmp_path / "start.txt")
    method = {"initialize.components.sentiment.method": "sentiment"}
    nlp = quick_train(records(200, negated=0), method, vectors=tmp_path / "start.txt")
    moves = numpy.array([nlp(w)._.sentiment_vector for w in names[:16]]) - table[:16]
    first, second = numpy.linalg.svd(moves)[1][:2]
    assert nlp("film")._.sentiment_vector.any() != covers
    assert first > 100 * second or not covers


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (["pos", "POS"], {}, "<input>:1: found only the class 'positive'"),
        (["pos", "meh"], {}, "<input>:2: found the label 'meh'"),
        (["pos", "neg"], {"label_column": "mood"}, "<input>:1: .*--label-column"),
        (["pos", "neg"], {"alpha": 2}, "--alpha"),
        (["pos", "neg"], {"method": "cbow", "ngrams": 2}, "need --method sentiment"),
    ],
)
def test_bad_input(labels, options, message):
    with pytest.raises(InputError, match=message):
        train([{"text": "a b", "label": label} for label in labels], **options)

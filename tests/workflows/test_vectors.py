import os
import random
import threading

import numpy
import pytest
import spacy
from click.testing import CliRunner
from spacy.cli.train import train as spacy_train

from spacy_deepnl import InputError, WordVectors, make_config, train_vectors
from spacy_deepnl.cli.main import main
from spacy_deepnl.workflows.settings import config_text

METHODS = ["skipgram", "cbow", "ranking", "hpca"]
ANIMALS, CITIES = ["cat", "dog", "hen", "fox"], ["Rome", "Oslo", "Lima", "McKinney"]
SMALL = {"dim": 12, "threads": 1, "sample": 0, "epochs": 5}


def make_texts(animals=ANIMALS, cities=CITIES, count=1500):
    pick = random.Random(0).choice
    return [
        text
        for _ in range(count)
        for text in (
            f"One {pick(['wild', 'tame'])} {pick(animals)} {pick(['eats', 'sleeps'])}.",
            f"We {pick(['left', 'toured'])} {pick(cities)} {pick(['today', 'twice'])}!",
        )
    ]


TEXTS = make_texts()


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "corpus.txt").write_text("\n".join(TEXTS))
    return "corpus.txt"


def nearest(vectors, word, k=3):
    return {row["word"] for row in WordVectors(vectors).neighbours(word, k)}


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("method", METHODS)
def test_words_with_like_contexts_become_neighbours(method, threads):
    nlp = train_vectors(iter(TEXTS), method=method, **{**SMALL, "threads": threads})
    assert nlp.vocab.vectors.shape == (20, 12)
    assert nearest(nlp, "cat") == {"dog", "hen", "fox"}
    assert nearest(nlp, "Rome") == {"oslo", "lima", "mckinney"}
    losses = nlp.meta["vector_training"]["losses"]
    assert losses == [] if method == "hpca" else losses[-1] < losses[0]


@pytest.mark.parametrize("method", METHODS[:3])
def test_one_thread_and_a_seed_give_identical_vectors(method):
    first, again, other = (
        train_vectors(TEXTS, method=method, seed=seed, **SMALL).vocab.vectors.data
        for seed in (1, 1, 2)
    )
    assert numpy.array_equal(first, again)
    assert not numpy.array_equal(first, other)


def test_pca_keeps_hellinger_distances():
    texts = ["a x"] * 3 + ["a y"] + ["b x"] + ["b y"] * 3
    nlp = train_vectors(texts, method="hpca", min_count=1, dim=9)
    distance = numpy.linalg.norm(nlp.vocab["a"].vector - nlp.vocab["b"].vector)
    assert distance == pytest.approx(2**0.5 * (0.75**0.5 - 0.25**0.5), rel=1e-4)


@pytest.mark.parametrize("method", METHODS)
def test_words_that_have_no_context_get_finite_vectors(method):
    nlp = train_vectors(["alone"] * 5 + ["too rare"], method=method, dim=3)
    assert nlp.vocab.vectors.shape == (1, 3)
    assert numpy.isfinite(nlp.vocab.vectors.data).all()


def test_in_a_saved_pipeline_a_cased_word_finds_its_vector(corpus):
    train_vectors(corpus, "out", **SMALL)
    nlp = spacy.load("out")
    for text in ("rome Rome ROME", "McKinney mckinney", "cat Cat CAT"):
        vectors = [token.vector.tolist() for token in nlp(text)]
        assert any(vectors[0])
        assert vectors == [vectors[0]] * len(vectors)
    assert not nlp("zebra").has_vector


def test_case_can_be_kept():
    texts = make_texts(cities=["Cat", "Oslo"])
    nlp = train_vectors(texts, keep_case=True, **SMALL)
    assert (nearest(nlp, "Cat", 1), nearest(nlp, "cat")) == (
        {"Oslo"},
        {"dog", "hen", "fox"},
    )


@pytest.mark.parametrize("name", ["out.txt", "out.bin", "out.vec.gz"])
def test_files_hold_the_same_vectors_and_keys_with_spaces(corpus, name):
    texts = [text.replace("Rome", "New_York").split() for text in TEXTS]
    texts = [[word.replace("_", " ") for word in words] for words in texts]
    for _ in range(2):  # its own earlier output may be replaced
        nlp = train_vectors(texts, name, **SMALL)
    assert WordVectors(name).neighbours("New York") == WordVectors(nlp).neighbours(
        "New York"
    )
    assert "new york" in nearest(name, "oslo")


@pytest.mark.parametrize("method", METHODS[:3])
def test_continuing_adds_words_and_keeps_those_it_does_not_meet(corpus, method):
    start = train_vectors(corpus, "start", method=method, **SMALL)
    texts = make_texts(["cat", "dog", "yak"], ["Rome", "Oslo", "Quito"], 500)
    nlp = train_vectors(texts, method=method, vectors="start", **SMALL)
    assert nlp.vocab.vectors.shape == (22, 12)
    assert nearest(nlp, "yak", 4) == set(ANIMALS)
    assert nearest(nlp, "Quito", 4) == {city.lower() for city in CITIES}
    same = [
        (nlp(w).vector == start(w).vector).all() for w in ("hen", "McKinney", "cat")
    ]
    assert same == [True, True, False]


def test_continuing_keeps_cased_rows_shared_rows_and_the_scale(corpus):
    start = spacy.blank("en")
    for word, vector in {"Rome": [90, 0], "rome": [0, 90], "cat": [-90, 0]}.items():
        start.vocab.set_vector(word, numpy.array(vector, "float32"))
    vectors = start.vocab.vectors
    vectors.add(start.vocab.strings.add("kitten"), row=vectors.find(key="cat"))
    nlp = train_vectors(corpus, "out.vec", vectors=start, threads=1)
    assert nlp("rome").vector.tolist() == [0, 90]
    assert 45 < nlp("Rome").vector_norm < 180
    assert WordVectors("out.vec").similarity("kitten", "cat") == pytest.approx(1)


def test_continuing_keeps_the_language_and_can_split_cases(corpus, tmp_path):
    train_vectors(["le café de Rome"] * 9, "start", lang="fr", **SMALL)
    train_vectors(["le café de Rome"] * 9, "start.vec", **SMALL)
    (tmp_path / "new.txt").write_text("le café de Rome\n" * 9, "cp1252")
    options = {"encoding": "cp1252", **SMALL}
    nlp = train_vectors("new.txt", vectors="start", keep_case=True, **options)
    assert (nlp.lang, nlp.vocab.vectors.shape[0]) == ("fr", 5)
    assert (
        len(WordVectors(train_vectors("new.txt", vectors="start.vec", **options))) == 4
    )


def test_long_windows_on_repetitive_text_do_not_diverge():
    texts = [random.Random(i).choices("acgt", k=300) for i in range(40)]
    nlp = train_vectors(texts, window=50, **SMALL)
    assert nlp.meta["vector_training"]["losses"][-1] < 6 * numpy.log(2)
    assert abs(nlp.vocab.vectors.data).max() < 3


def test_file_names_in_a_list_are_not_taken_for_texts(corpus):
    with pytest.raises(InputError, match=r"pathlib\.Path"):
        train_vectors([corpus, corpus])


def test_chinese_words_reach_the_saved_pipeline(corpus):
    train_vectors(["我们喜欢北京", "他们喜欢上海"] * 5, "out", lang="zh", **SMALL)
    doc = spacy.load("out")("他们喜欢北京")
    assert [(t.text, t.has_vector) for t in doc] == [
        (w, True) for w in ("他们", "喜欢", "北京")
    ]


def test_a_base_lends_its_tokenizer_and_keeps_its_components(
    corpus, trained, annotations
):
    trained.tokenizer.add_special_case("twice!", [{"ORTH": "twice!"}])
    trained.to_disk("base")
    train_vectors(corpus, "out", base="base", **SMALL)
    nlp = spacy.load("out")
    assert nlp("twice!")[0].has_vector
    assert annotations(nlp("Ada left Rome")) == annotations(trained("Ada left Rome"))
    with pytest.raises(InputError, match=r"\(tagger, pos, ner\) would be lost"):
        train_vectors(corpus, "out", **SMALL)
    with pytest.raises(InputError, match="has vectors already"):
        train_vectors(corpus, "again", base="out", **SMALL)
    assert train_vectors(corpus, "again.vec", base="out", **SMALL).pipe_names == []


def test_a_training_config_can_train_its_vectors_first(corpus, train_file):
    overrides = {
        "initialize.before_init": {
            "@callbacks": "spacy_deepnl.TrainVectors.v1",
            "corpus": corpus,
            "method": "cbow",
            **SMALL,
        },
        "components.tagger.model.tok2vec.features.vectors": {
            "@misc": "spacy_deepnl.VectorFeature.v1"
        },
        "training.max_steps": 30,
        "training.eval_frequency": 30,
    }
    with open("config.cfg", "w", encoding="utf-8") as file:
        file.write(config_text(make_config("tag", train_file, overrides=overrides)))
    spacy_train("config.cfg", "runs")
    os.remove(corpus)
    nlp = spacy.load("runs/model-last")
    assert nearest(nlp, "cat") == {"dog", "hen", "fox"}
    assert [token.tag_ for token in nlp("Ada left Rome")] == ["NNP", "VBD", "NNP"]


def test_the_command_reads_files_and_standard_input(corpus):
    options = [
        "-o",
        "out.txt",
        "--dim",
        "7",
        "--pretokenized",
        "--min-count",
        "2",
        "--epochs",
        "1",
    ]
    result = CliRunner().invoke(main, ["vectors", corpus, "-", *options], "a,b a,b c")
    assert result.exit_code == 0, result.output
    assert "on 12,003 words" in result.output
    vectors = WordVectors("out.txt")
    assert [word in vectors for word in ("a,b", "eats.", "c")] == [True, True, False]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("empty.txt -o out", "empty.txt:1: found no text"),
        ("list.txt -o out", "list.txt:1: no record has two words"),
        ("corpus.txt -o -", "cannot go to standard output"),
        (
            "corpus.txt -o out --vectors latin.txt",
            "latin.txt:2: found bytes that are not utf-8 text; convert",
        ),
        ("corpus.txt -o out --learn-rate 1 --sample 0", "diverged"),
        ("absent.txt -o out", "absent.txt: no such file"),
        ("latin.txt -o out", "latin.txt:2: found bytes that are not utf-8"),
        ("corpus.txt -o out --min-count 5000", "corpus.txt: no word occurs 5000 times"),
        ("corpus.txt -o out --vectors ragged.vec", "ragged.vec:3: found 1 numbers"),
        ("corpus.txt -o out --vectors good.vec --dim 3", "leave --dim out"),
        ("corpus.txt -o out --vectors good.vec --method hpca", "cannot continue"),
        ("corpus.txt -o out --dim 0", "found --dim 0, expected a whole number from 1"),
        ("corpus.txt -o out --sample nan", "found --sample nan"),
        ("corpus.txt -o corpus.txt", "part of the corpus"),
        (". -o new.vec", "part of the corpus"),
        ("corpus.txt -o latin.txt", "does not hold word2vec vectors"),
        ("corpus.txt -o corpus.txt/a.vec", "part of the corpus"),
    ],
)
def test_bad_input_gives_one_line_and_changes_nothing(
    corpus, tmp_path, arguments, message
):
    contents = {
        "empty.txt": b"",
        "list.txt": b"one\ntwo\n" * 9,
        "latin.txt": b"tea\ncaf\xe9\n",
        "ragged.vec": b"3 2\na 1 2\nb 1\nc 1 2\n",
        "good.vec": b"a 1 2\n",
    }
    for name, data in contents.items():
        (tmp_path / name).write_bytes(data)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = CliRunner().invoke(main, ["vectors", *arguments.split()])
    assert (result.exit_code, result.output.count("\n")) == (1, 1)
    assert message in result.output
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("method", METHODS[:3])
def test_an_interrupt_stops_every_thread_and_leaves_the_output(
    corpus, tmp_path, monkeypatch, method
):
    train_vectors(corpus, "out.bin", **SMALL)
    before, threads = (tmp_path / "out.bin").read_bytes(), threading.enumerate()

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("spacy_deepnl.workflows.vectors.show_progress", interrupt)
    with pytest.raises(KeyboardInterrupt):  # or it would take hours
        train_vectors(
            corpus, "out.bin", method=method, dim=1000, epochs=100_000, threads=3
        )
    assert ((tmp_path / "out.bin").read_bytes(), threading.enumerate()) == (
        before,
        threads,
    )

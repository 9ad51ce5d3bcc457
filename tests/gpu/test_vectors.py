"""Training and querying word vectors on a GPU."""

import random

import numpy
import pytest
import spacy
from click.testing import CliRunner
from numpy.testing import assert_allclose

import spacy_deepnl
from spacy_deepnl.cli.main import main
from spacy_deepnl.vectors import gpu as gpu_passes
from spacy_deepnl.vectors.table import WordVectors

TOPICS = [[f"{topic}{n}" for n in range(8)] for topic in "abcd"]
SMALL = {"dim": 16, "sample": 0, "epochs": 3, "pretokenized": True}


@pytest.fixture(scope="module")
def texts():
    rng = random.Random(0)
    return [" ".join(rng.choices(rng.choice(TOPICS), k=10)) for _ in range(600)]


def assert_knows_topics(source):
    vectors = WordVectors(source)
    for topic in TOPICS:
        assert {row["word"] for row in vectors.neighbours(topic[0], 3)} < set(topic)


@pytest.mark.parametrize("method", ["skipgram", "cbow", "ranking"])
def test_each_trainer_learns_topics(gpu, texts, method, monkeypatch):
    jobs, run = [], gpu_passes.run_epochs

    def spy(ids, step, **options):
        jobs.append(len(ids) // options["size"])
        return run(ids, step, **options)

    monkeypatch.setattr(gpu_passes, "run_epochs", spy)
    nlp = spacy_deepnl.train_vectors(texts, method=method, gpu_id=0, **SMALL)
    losses = nlp.meta["vector_training"]["losses"]
    assert jobs == [8]
    assert losses[-1] < losses[0]
    assert isinstance(nlp.vocab.vectors.data, numpy.ndarray)
    assert_knows_topics(nlp)


def test_hpca_gives_the_cpus_vectors(gpu, texts, monkeypatch):
    monkeypatch.setattr("spacy_deepnl.corpus.cooccurrence.BLOCK_PAIRS", 8000)
    ours, theirs = (
        spacy_deepnl.train_vectors(
            texts, method="hpca", gpu_id=gpu_id, **SMALL
        ).vocab.vectors.data
        for gpu_id in (0, -1)
    )
    # The axes' signs are arbitrary.
    assert_allclose(ours @ ours.T, theirs @ theirs.T, atol=1e-3)


def test_require_gpu_is_followed(gpu, texts, tmp_path, monkeypatch):
    monkeypatch.delattr("spacy_deepnl.vectors.word2vec.train_word2vec")
    spacy.require_gpu()
    spacy_deepnl.train_vectors(texts, tmp_path / "out", **SMALL)
    spacy.require_cpu()
    assert_knows_topics(spacy.load(tmp_path / "out"))


def test_the_command_continues_from_a_file(gpu, texts, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    spacy_deepnl.train_vectors(texts, "start.vec", **SMALL)
    (tmp_path / "text.txt").write_text("\n".join(texts))
    command = "vectors text.txt -o out.vec --vectors start.vec --epochs 2 --gpu-id 0"
    assert CliRunner().invoke(main, command.split()).exit_code == 0
    assert_knows_topics("out.vec")


def test_queries_give_the_cpus_answers(gpu, texts, tmp_path):
    spacy_deepnl.train_vectors(texts, tmp_path / "out.vec", threads=1, **SMALL)
    on_cpu = WordVectors(tmp_path / "out.vec")
    spacy.require_gpu()
    on_gpu = WordVectors(tmp_path / "out.vec")
    assert isinstance(on_gpu._units, gpu.ndarray)
    for ask in (
        lambda vectors: vectors.neighbours("a0"),
        lambda vectors: vectors.neighbours(numpy.arange(16), 99),
        lambda vectors: vectors.analogy("a0", "b0", "a1"),
        lambda vectors: vectors.clusters(4),
    ):
        assert ask(on_gpu) == [pytest.approx(row, abs=1e-5) for row in ask(on_cpu)]
    questions = [["a0", "b0", "a1", word] for word in TOPICS[1]]
    assert on_gpu.check_analogies(questions) == on_cpu.check_analogies(questions)
    assert on_gpu.check_analogies(questions).count(True) == 1

"""Workers give what one process gives, in the same order, even if some are killed."""

import multiprocessing
import os
import socket
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import count, islice

import dask
import numpy as np
import pytest
import spacy
from distributed import LocalCluster
from spacy.language import Language
from spacy.tokens import Doc, DocBin

from spacy_deepnl import InputError, annotate, train_vectors, workers
from spacy_deepnl.corpus import tokens
from spacy_deepnl.corpus.passages import PassageReader
from spacy_deepnl.workers import Workers

TEXTS = [f"Ada{i % 7} didn't leave New York{'!' * (i % 3)} {i}" for i in range(200)]


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(
        n_workers=2,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        memory_limit=0,
    ) as cluster:
        yield cluster


@pytest.fixture(params=["processes", "cluster"])
def options(request):
    if request.param == "processes":
        return {"workers": 2}
    return {"scheduler": request.getfixturevalue("cluster").scheduler_address}


@pytest.fixture
def small_batches(ner_folder):
    nlp = spacy.load(ner_folder)
    nlp.batch_size = 9
    return nlp


def add_killer(nlp, is_due):
    """A component that ends its process at the hundredth text, when `is_due()`."""
    home = os.getpid()

    def kill(doc):
        if doc[-1].text == "100" and os.getpid() != home and is_due():
            os._exit(1)
        return doc

    Language.component(name := f"kill_{os.urandom(4).hex()}", func=kill)
    nlp.add_pipe(name)


def test_a_worker_is_killed_midway(small_batches, options, tmp_path):
    flag = tmp_path / "killed"
    add_killer(small_batches, lambda: not flag.exists() and not flag.touch())
    expected = list(annotate(small_batches, TEXTS))
    assert not flag.exists()
    assert list(annotate(small_batches, TEXTS, **options)) == expected
    assert flag.exists()


def test_text_that_kills_every_worker_ends_the_run(small_batches, tmp_path):
    add_killer(small_batches, lambda: True)
    with pytest.raises(ChildProcessError, match="killed again and again"):
        annotate(small_batches, TEXTS, output=tmp_path / "out.jsonl", workers=2)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("format", ["jsonl", "csv", "conllu", "html", "spacy"])
def test_each_format(small_batches, tmp_path, format, caplog):
    records = [{"text": text, "ents": i} for i, text in enumerate(TEXTS)]

    def written(**options):
        annotate(small_batches, records, output=path, **options)
        if format != "spacy":
            return path.read_bytes()
        docs = DocBin().from_disk(path).get_docs(small_batches.vocab)
        return [(doc.to_json(), doc.user_data) for doc in docs]

    path = tmp_path / f"out.{format}"
    shared = written(workers=2)
    assert caplog.text.count("kept as 'input_ents'") == (format in ("jsonl", "csv"))
    assert shared == written()


def test_a_new_interpreter_gets_the_users_code(ruler, monkeypatch, request):
    """As on macOS and Windows."""
    context = multiprocessing.get_context("spawn")
    executor = partial(ProcessPoolExecutor, mp_context=context)
    monkeypatch.setattr(workers, "ProcessPoolExecutor", executor)
    Doc.set_extension("size", default=None)
    request.addfinalizer(lambda: Doc.remove_extension("size"))
    Language.component("size", func=lambda doc: doc._.set("size", len(doc)) or doc)
    ruler.add_pipe("size")
    (record,) = annotate(ruler, ["Ada left"], workers=2)
    assert record["extensions"][0]["value"] == 2


def test_reads_only_a_little_ahead_and_passes_errors_on(options):
    numbers, pool = count(), Workers(options.get("workers"), options.get("scheduler"))
    results = pool.map(lambda n: 1 / (20 - n), numbers)
    assert list(islice(results, 20)) == [1 / (20 - n) for n in range(20)]
    with pytest.raises(ZeroDivisionError):
        next(results)
    assert next(numbers) <= 21 + 2 * workers.BATCHES_PER_WORKER


def test_a_corpus_gets_the_same_ids(options, monkeypatch):
    monkeypatch.setattr(tokens, "BATCH_LENGTH", 300)
    source = [*TEXTS[:99], ["some", "tokens"], "", *TEXTS[99:]]
    alone, shared = (
        tokens.TokenCorpus(PassageReader().read(source), spacy.blank("en"), workers=w)
        for w in (Workers(), Workers(options.get("workers"), options.get("scheduler")))
    )
    assert shared.words == alone.words
    assert np.array_equal(shared.ids.read(), alone.ids.read())
    assert np.array_equal(shared.ends.read(), alone.ends.read())


def test_vectors_are_the_same():
    alone, shared = (
        train_vectors(TEXTS, dim=8, epochs=1, threads=1, workers=n).vocab.vectors.data
        for n in (1, 2)
    )
    assert np.array_equal(alone, shared)


def test_bad_options(ruler, monkeypatch):
    with pytest.raises(InputError, match="0 workers"):
        annotate(ruler, TEXTS, workers=0)
    with pytest.raises(InputError, match="run on the CPU"):
        annotate(ruler, TEXTS, workers=2, gpu_id=0)
    with socket.socket() as deaf:  # a port that is ours, and takes no connections
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with (
            dask.config.set({"distributed.comm.timeouts.connect": "100ms"}),
            pytest.raises(InputError, match="found no Dask scheduler"),
        ):
            list(annotate(ruler, TEXTS, scheduler=address))
        monkeypatch.setitem(sys.modules, "distributed", None)
        with pytest.raises(InputError, match=r"spacy-deepnl\[dask\]"):
            list(annotate(ruler, TEXTS, scheduler=address))

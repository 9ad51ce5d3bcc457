import copy
import multiprocessing
import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy
from spacy.tokens import Doc

TEXT = "Grace Hopper visited New York ."
NAMES = ["tagger", "pos", "ner"]


@pytest.fixture(scope="module")
def texts():
    """Many distinct words, in texts of all sizes."""
    rng = random.Random(0)
    rare = ["".join(rng.choices("ABabcde", k=5)) for _ in range(2000)]
    words = [*TEXT.split() * 300, *rare, "\n"]
    return [" ".join(rng.choices(words, k=k)) for k in [0, 1, 2, 5000, *range(3, 60)]]


def load(folder, **settings):
    config = {f"components.{n}.{k}": v for n in NAMES for k, v in settings.items()}
    return spacy.load(folder, config=config)


@pytest.mark.parametrize(
    "settings",
    [{}, {"threads": 3}, {"cache_megabytes": 0.0}, {"cache_megabytes": 1.0}],
    ids=str,
)
def test_batches_threads_and_cache_size_change_nothing(
    trained, trained_folder, texts, annotations, settings
):
    expected = [annotations(trained(text)) for text in texts]
    nlp = load(trained_folder, **settings)
    assert [annotations(doc) for doc in nlp.pipe(texts)] == expected


def test_calls_from_many_threads(trained, trained_folder, texts, annotations):
    nlp = load(trained_folder, cache_megabytes=0.2)
    with ThreadPoolExecutor(8) as pool:
        docs = list(pool.map(nlp, [nlp.make_doc(text) for text in texts * 3]))
    assert list(map(annotations, docs)) == [annotations(trained(t)) for t in texts] * 3


def test_two_processes_under_spawn(trained, texts, annotations, monkeypatch):
    monkeypatch.setattr("spacy.language.mp", multiprocessing.get_context("spawn"))
    expected = [annotations(doc) for doc in trained.pipe(texts)]
    docs = trained.pipe(texts, n_process=2, batch_size=16)
    assert [annotations(doc) for doc in docs] == expected


@pytest.mark.parametrize(
    "clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_copies_after_training_and_use(trained, read_examples, annotations, clone):
    trained.update(read_examples(trained))
    expected = annotations(trained(TEXT))
    assert annotations(clone(trained)(TEXT)) == expected


def test_memory_zones(trained, trained_folder, texts, annotations):
    expected = [annotations(trained(text)) for text in texts]
    nlp = spacy.load(trained_folder)
    strings = len(nlp.vocab.strings)
    for _ in range(2):
        with nlp.memory_zone():
            assert [annotations(doc) for doc in nlp.pipe(texts)] == expected
        assert len(nlp.vocab.strings) == strings


def test_sourced_components_work_in_another_pipeline(trained, annotations):
    nlp = spacy.blank("en")
    for name in NAMES:
        nlp.add_pipe(name, source=trained)
    assert annotations(nlp(TEXT)) == annotations(trained(TEXT))


def test_texts_without_words(trained):
    assert list(trained.pipe([])) == []
    for docs in (trained.pipe(["", " \n"]), map(trained, ["", " \n"])):
        assert [([t.tag_ for t in d], d.ents) for d in docs] == [
            ([], ()),
            (["_SP"], ()),
        ]


def test_a_million_tokens(trained):
    doc = Doc(trained.vocab, words=TEXT.split() * 166_667)
    doc = trained.get_pipe("ner")(trained.get_pipe("tagger")(doc))
    assert (doc.to_array("ENT_IOB") == 3).sum() == 2 * 166_667
    assert doc[-4].tag_ == "VBD"
    assert spacy.tokens.Span(doc, len(doc) - 3, len(doc) - 1, "LOC")._.confidence > 0.9


@pytest.mark.parametrize(
    ("factory", "command", "source"),
    [("deepnl_tagger", "tag", "tagger"), ("deepnl_ner", "ner", "ner")],
)
def test_an_untrained_component_says_what_to_do(factory, command, source, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe(factory)
    nlp.to_disk(tmp_path)
    with pytest.raises(
        ValueError, match=f'deepnl train {command} .*"{source}", source='
    ):
        spacy.load(tmp_path)(TEXT)


def test_docs_from_other_vocabs(trained):
    docs = [
        spacy.blank("en")(text) for text in ("Zorba left Rome", "", "Yves left Oslo")
    ]
    assert [doc[1].tag for doc in trained.pipe(docs) if doc] == [
        trained.vocab.strings["VBD"]
    ] * 2

import json
import pickle
from importlib.resources import files

import numpy
import pytest
import spacy
from spacy.cli.train import train
from spacy.tokens import DocBin
from spacy.training import Example
from thinc.api import fix_random_seed

from spacy_deepnl import InputError, annotate, evaluate
from spacy_deepnl.models.figurative import (
    Use,
    build_figurative_classifier,
    embeddings_of,
)

TEXT = "Bo spilled the beans about the plan. Bo spilled the beans on the floor"


@pytest.fixture(scope="module")
def trained_folder(gold_docs, found, tmp_path_factory):
    folder = tmp_path_factory.mktemp("figurative")
    DocBin(docs=gold_docs(spacy.blank("en"))).to_disk(folder / "gold.spacy")
    (folder / "list.txt").write_text("red tape\n")
    paths = {
        "train": "gold.spacy",
        "dev": "gold.spacy",
        "idioms": "list.txt",
        "vectors": found,
    }
    overrides = {f"paths.{key}": str(folder / name) for key, name in paths.items()}
    overrides |= {"training.max_steps": 80, "training.eval_frequency": 80}
    config = files("spacy_deepnl.components") / "idioms" / "config.cfg"
    train(str(config), folder, overrides=overrides)
    return folder / "model-last"


def test_literal_uses_stay_unmerged(trained_folder):
    nlp = spacy.load(trained_folder)
    doc = nlp(TEXT)
    (span,) = doc.spans["idioms"]
    assert (span.start, len(span), len(doc)) == (1, 1, 13)
    assert span._.figurative > 0.5
    assert set(nlp.get_pipe("idioms").idioms) == {"red tape", "spill the beans"}
    assert nlp.meta["performance"]["idioms_f"] == 1


def test_copies_batches_and_other_pipelines_agree(trained_folder):
    nlp = spacy.load(trained_folder, config={"components.idioms.threshold": 0})
    other = spacy.blank("en")
    other.add_pipe("idioms", source=nlp)
    docs = [nlp(TEXT), other(TEXT), pickle.loads(pickle.dumps(nlp))(TEXT)]
    docs.append(list(nlp.pipe(["red tape here", "", TEXT]))[-1])
    first, *others = ([s._.figurative for s in doc.spans["idioms"]] for doc in docs)
    assert first[0] > 0.5 > first[1]
    assert others == [pytest.approx(first, abs=1e-5)] * 3


def test_training_needs_neither_ids_nor_initialize(merger, gold_docs, fit):
    nlp = merger([])
    docs = gold_docs(nlp)
    for doc in docs:
        doc.spans["idioms"] = [
            doc[span.start : span.end] for span in doc.spans["idioms"]
        ]
    fit(
        nlp,
        [Example(nlp.make_doc(d.text), d) for d in docs],
        initialize=False,
        steps=40,
    )
    doc = nlp(TEXT)
    assert [span.start for span in doc.spans["idioms"]] == [1]


def test_unmarked_places_of_partial_gold_teach_nothing(merger, fit):
    nlp = merger(["spill the beans"])
    partial, unmarked = nlp.make_doc(TEXT), nlp.make_doc(TEXT)
    partial.spans["idioms"] = []
    partial.spans["idioms"].attrs["partial"] = True
    fit(nlp, [Example(nlp.make_doc(TEXT), doc) for doc in (partial, unmarked)], steps=2)
    doc = nlp(TEXT)
    assert [span._.figurative for span in doc.spans["idioms"]] == [None, None]


def test_the_gradient(finite_differences):
    fix_random_seed(0)
    model = build_figurative_classifier(width=5, embedding_width=3, vector_width=2)
    model.initialize()
    output = model.layers[0].layers[-1]
    output.set_param("W", numpy.random.normal(size=(1, 5)).astype("f"))
    uses = [
        Use([1, 2], [], [3], [4, 5], 6, [0, 0, 0]),
        Use([1, 7], [8], [], [4], 9, [1, 0, 2]),
    ]
    scores, backprop = model.begin_update(uses)
    backprop(numpy.ones_like(scores))
    table, steps = embeddings_of(model), []

    class Recorder:
        nr_update, mom1, mom2, averages = {}, {}, {}, None

        def __call__(self, key, weights, gradient):
            steps.append(gradient)
            return weights, gradient

    table.finish_update(Recorder())
    weights = table.weights[: len(table.index)]
    expected = finite_differences(lambda: model.predict(uses).sum(), weights, 1e-3)
    assert abs(expected).max() > 0.01
    numpy.testing.assert_allclose(steps[0], expected, atol=5e-3)


def test_evaluate(trained_folder, merger, gold_docs):
    gold = trained_folder.parent / "gold.spacy"
    (row,) = evaluate(trained_folder, gold)
    assert (row["task"], row["score"], row["support"]) == ("idioms", 1, 10)
    (row,) = evaluate(merger(["spill the beans"]), gold, task="idioms")
    assert (row["precision"], row["recall"]) == (0.5, 1)
    with pytest.raises(InputError, match="deepnl_idiom_merger"):
        evaluate(spacy.blank("en"), gold, task="idioms")


def test_annotate(merger, tmp_path):
    nlp, texts = merger(["spill the beans"]), ["<Spill all the beans", "No"]
    for suffix in ("jsonl", "conllu", "html"):
        annotate(nlp, texts, output=tmp_path / f"out.{suffix}")
    first, second = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert first["idioms"] == [
        {
            "start": 1,
            "end": 20,
            "text": "Spill all the beans",
            "idiom": "spill the beans",
            "idiomaticity": 1,
            "figurative": None,
            "tokens": [1, 3, 4],
        }
    ]
    assert second["idioms"] == []
    conllu = (tmp_path / "out.conllu").read_text()
    assert (conllu.count("Idiom=1:spill the beans|"), conllu.count("Idiom=1|")) == (
        1,
        2,
    )
    assert "IDIOM" in (tmp_path / "out.html").read_text()


def test_the_starter_marks_without_merging(marked):
    nlp = spacy.load("spacy_deepnl")
    text = "After all that red tape, she finally spilled the beans about the merger."
    doc = nlp(text)
    assert [idiom for _, idiom in marked(doc)] == ["red tape", "spill the beans"]
    assert len(doc) == len(nlp.make_doc(text))
    assert (
        marked(nlp("Crack the eggs, then put the icing on the cake with a knife."))
        == []
    )
    assert nlp.get_pipe("idioms").segment("new york hotels") == ["new york", "hotels"]


def test_gold_under_another_key_gets_a_warning(merger, gold_docs, caplog):
    nlp = merger(["red tape"])
    docs = gold_docs(nlp)
    examples = [Example(nlp.make_doc(doc.text), doc) for doc in docs]
    nlp.initialize()
    nlp.initialize(lambda: examples)
    assert "nothing to learn" not in caplog.text
    for doc in docs:
        doc.spans["sc"] = list(doc.spans.pop("idioms"))
    nlp.initialize(lambda: examples)
    assert "nothing to learn" in caplog.text
    assert "['sc']" in caplog.text

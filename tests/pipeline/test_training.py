from importlib.resources import files

import numpy
import pytest
import spacy
from spacy.cli.train import train as spacy_train
from spacy.tokens import Doc
from spacy.training import Example

TEXT = "Grace Hopper visited New York ."
CNN = {
    "@architectures": "spacy.HashEmbedCNN.v2",
    "pretrained_vectors": None,
    "width": 32,
    "depth": 1,
    "embed_size": 100,
    "window_size": 1,
    "maxout_pieces": 2,
    "subword_features": True,
}
WINDOW = {"@architectures": "spacy_deepnl.WindowEncoder.v1", "width": 32}
LISTENER = {"@architectures": "spacy.Tok2VecListener.v1", "width": 32, "upstream": "*"}


def entities(nlp, text=TEXT):
    return [(entity.text, entity.label_) for entity in nlp(text).ents]


@pytest.mark.parametrize(
    ("config", "score"),
    [
        ("tagger/config.cfg", "tag_acc"),
        ("tagger/pos.cfg", "pos_acc"),
        ("ner/config.cfg", "ents_f"),
    ],
)
def test_spacy_train(config, score, train_file, dev_file, tmp_path, monkeypatch):
    monkeypatch.chdir(train_file.parent)
    overrides = {
        "paths.train": train_file.name,
        "paths.dev": dev_file.name,
        "training.max_steps": 30,
        "training.eval_frequency": 30,
    }
    path = files("spacy_deepnl.components") / config
    spacy_train(str(path), tmp_path, overrides=overrides)
    assert spacy.load(tmp_path / "model-best").meta["performance"][score] == 1


@pytest.mark.parametrize("tok2vec", [CNN, {**WINDOW, "activation": "hard_tanh"}])
def test_any_encoder(tok2vec, read_examples, fit, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("deepnl_ner", config={"model": {"tok2vec": tok2vec}})
    fit(nlp, read_examples(nlp))
    nlp.to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    assert entities(nlp, "Ada left New\nYork") == [("Ada", "PER"), ("New\nYork", "LOC")]
    assert [len(doc.ents) for doc in nlp.pipe(["", " ", "Ada left"])] == [0, 0, 1]
    assert entities(nlp, "") == entities(nlp, "\n") == []


@pytest.mark.parametrize("shared", [CNN, WINDOW])
def test_listeners(shared, read_examples, fit, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("tok2vec", config={"model": shared})
    nlp.add_pipe("deepnl_tagger", config={"model": {"tok2vec": LISTENER}})
    nlp.add_pipe("deepnl_ner", config={"model": {"tok2vec": LISTENER}})
    blank = Example.from_dict(nlp.make_doc("\n"), {})
    fit(nlp, [blank, *read_examples(nlp)])
    nlp.update([blank])
    assert nlp(TEXT)[2].tag_ == "VBD"
    nlp.replace_listeners("tok2vec", "deepnl_ner", ["model.tok2vec"])
    nlp.to_disk(tmp_path)
    alone = spacy.load(tmp_path, exclude=["tok2vec", "deepnl_tagger"])
    assert entities(alone) == [("Grace Hopper", "PER"), ("New York", "LOC")]


def test_a_listener_on_a_frozen_encoder(read_examples, fit):
    nlp = spacy.blank("en")
    nlp.add_pipe("tok2vec", config={"model": CNN})
    nlp.add_pipe("deepnl_tagger", config={"model": {"tok2vec": LISTENER}})
    fit(nlp, read_examples(nlp), steps=50, exclude=["tok2vec"], annotates=["tok2vec"])
    assert nlp(TEXT)[2].tag_ == "VBD"


def test_training_goes_on_with_new_words_and_labels(trained, read_examples, fit):
    gold = {"entities": ["U-ORG", "O", "U-LOC"], "tags": ["NEW", "VBD", "NNP"]}
    new = Example.from_dict(trained.make_doc("Zyx left Rome"), gold)
    trained("Zyx left Rome")
    trained.get_pipe("ner").add_label("SHIP")
    assert entities(trained) == [("Grace Hopper", "PER"), ("New York", "LOC")]
    fit(trained, [new] * 4 + read_examples(trained), initialize=False, steps=40)
    assert trained.get_pipe("ner").labels == ("LOC", "PER", "SHIP", "ORG")
    assert entities(trained, "Zyx left Rome") == [("Zyx", "ORG"), ("Rome", "LOC")]
    assert trained("Zyx left Rome")[0].tag_ == "NEW"


def test_labels_can_be_given_instead_of_examples(trained):
    ner = spacy.blank("en").add_pipe("deepnl_ner")
    sample = [Example.from_dict(Doc(ner.vocab, words=["a"]), {})]
    with pytest.raises(ValueError, match="no labels"):
        ner.initialize(lambda: sample)
    ner.initialize(lambda: sample, labels=trained.get_pipe("ner").label_data)
    assert ner.labels == ("LOC", "PER")


def test_predictions_follow_every_change_of_weights(trained, read_examples, fit):
    def confidence():
        return trained("Grace visited York Paris").ents[-1]._.confidence

    saved, first = trained.to_bytes(), confidence()
    optimizer = fit(
        trained, read_examples(trained), initialize=False, steps=3, drop=0.5
    )
    second = confidence()
    with trained.use_params(optimizer.averages):
        averaged = confidence()
    assert len({first, second, averaged}) == 3
    assert confidence() == second
    trained.from_bytes(saved)
    assert confidence() == first


def test_the_same_seed_gives_the_same_model(read_examples, fit):
    def model():
        nlp = spacy.blank("en")
        ner = nlp.add_pipe("deepnl_ner")
        fit(nlp, read_examples(nlp), steps=3, drop=0.2)
        return ner.model.to_bytes()

    assert model() == model()


@pytest.mark.parametrize("texts", [[], [""], [" ", "\n\n"]])
def test_batches_without_words_teach_nothing(trained, texts):
    examples = [Example.from_dict(trained.make_doc(text), {}) for text in texts]
    assert not any(trained.update(examples).values())
    assert numpy.isfinite(trained(TEXT).ents[0]._.confidence)


@pytest.mark.parametrize(
    ("config", "factory"),
    [("tagger/config.cfg", "deepnl_tagger"), ("ner/config.cfg", "deepnl_ner")],
)
def test_the_factory_defaults_are_the_ready_config(config, factory, read_examples, fit):
    ready = spacy.util.load_config(str(files("spacy_deepnl.components") / config))
    pipelines = (
        spacy.util.load_model_from_config(ready, auto_fill=True),
        spacy.blank("en"),
    )
    pipelines[1].add_pipe(factory)
    for nlp in pipelines:
        fit(nlp, read_examples(nlp), steps=2, drop=0.2)
    first, second = (nlp.pipeline[0][1].model.to_bytes() for nlp in pipelines)
    assert first == second


def test_adagrad_with_a_schedule_from_a_config(read_examples):
    rate = {"@schedules": "decaying.v1", "base_rate": 0.05, "decay": 0.01}
    section = {"@optimizers": "spacy_deepnl.AdaGrad.v1", "learn_rate": rate}
    optimizer = spacy.registry.resolve({"optimizer": section})["optimizer"]
    nlp = spacy.blank("en")
    nlp.add_pipe("deepnl_ner")
    examples = read_examples(nlp)
    nlp.initialize(lambda: examples)
    for _ in range(20):
        nlp.update(examples, sgd=optimizer)
        optimizer.step_schedules()
    assert optimizer.learn_rate < 0.045
    assert entities(nlp) == [("Grace Hopper", "PER"), ("New York", "LOC")]


@pytest.mark.parametrize(
    "name", ["tagger/config.cfg", "tagger/pos.cfg", "ner/config.cfg"]
)
def test_the_ready_configs_are_complete(name):
    """`spacy debug config` and `spacy debug data` fill nothing in."""
    config = spacy.util.load_config(str(files("spacy_deepnl.components") / name))
    assert spacy.util.load_model_from_config(config, auto_fill=True).config == config

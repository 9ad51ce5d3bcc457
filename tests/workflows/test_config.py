import pytest
import spacy
from spacy.cli.train import train as spacy_train

from spacy_deepnl import make_config
from spacy_deepnl.files import InputError
from spacy_deepnl.workflows.settings import config_text


def run_spacy_train(config, folder):
    (folder / "config.cfg").write_text(config_text(config), "utf-8")
    spacy_train(folder / "config.cfg", folder)
    return spacy.load(folder / "model-best")


def test_spacy_train_with_every_resource(
    tmp_path, train_file, stock_folder, vectors_file, gazetteer_file, quick
):
    config = make_config(
        "ner",
        train_file,
        base=stock_folder,
        replace=True,
        vectors=vectors_file,
        gazetteers=[f"LOC={gazetteer_file}"],
        labels={"PER": "PERSON"},
        overrides=quick,
    )
    nlp = run_spacy_train(config, tmp_path)
    assert nlp.pipe_names == ["tagger", "attribute_ruler", "ner"]
    assert nlp.disabled == ["senter"]
    assert [ent.label_ for ent in nlp("Ada left Rome.").ents] == ["PERSON", "LOC"]
    assert [token.text for token in nlp("gimme")] == ["gim", "me"]
    assert nlp.vocab["Rome"].vector.tolist() == [1, 2, 3]


def test_spacy_train_resumes(tmp_path, train_file, dev_file, ner_folder, one_step):
    config = make_config(
        "ner",
        train_file,
        dev=dev_file,
        base=ner_folder,
        resume=True,
        overrides=one_step,
    )
    assert run_spacy_train(config, tmp_path).meta["performance"]["ents_f"] == 1.0


@pytest.mark.parametrize(
    ("task", "options", "pipeline"),
    [
        ("tag", {}, "tagger deepnl_tagger senter attribute_ruler ner"),
        ("tag", {"replace": True}, "tagger senter attribute_ruler ner"),
        ("pos", {}, "tagger senter attribute_ruler pos ner"),
        ("ner", {"name": "drugs"}, "tagger senter attribute_ruler drugs ner"),
        ("ner", {"name": "x", "replace": True}, "tagger senter attribute_ruler x"),
    ],
)
def test_placement(stock_folder, task, options, pipeline):
    config = make_config(task, base=stock_folder, **options)
    assert config["nlp"]["pipeline"] == pipeline.split()
    assert sum("factory" in c for c in config["components"].values()) == 1


def test_vectors_of_the_base_are_not_copied(stock_folder):
    config = make_config("pos", base=stock_folder, vectors=stock_folder)
    assert "vectors" in config["components"]["pos"]["model"]["tok2vec"]["features"]
    assert "pos" not in config["initialize"]["components"]


def test_a_feature_that_reads_tags_gets_them(stock_folder):
    feature = {"@misc": "spacy_deepnl.AttributeFeature.v1", "attr": "TAG"}
    overrides = {"components.deepnl_ner.model.tok2vec.features.tag": feature}
    training = make_config("ner", base=stock_folder, overrides=overrides)["training"]
    assert training["annotating_components"] == ["tagger", "attribute_ruler"]
    assert training["before_update"]["names"] == ["ner"]


def test_options_reach_the_config():
    config = make_config(
        "tag",
        ["a.txt", "b.txt"],
        lang="de",
        labels="PRP$=PRON,,=PUNCT",
        label_column=2,
        seed=7,
        threads=2,
        overrides={"training.dropout": 0},
    ).interpolate()
    assert config["nlp"]["lang"] == "de"
    assert config["corpora"]["train"]["path"] == ["a.txt", "b.txt"]
    assert config["corpora"]["dev"]["label_column"] == 2
    assert config["corpora"]["labels"] == [["PRP$", "PRON"], [",", "PUNCT"]]
    assert config["training"]["seed"] == config["corpora"]["seed"] == 7
    assert config["components"]["tagger"]["threads"] == 2
    assert repr(config["training"]["dropout"]) == "0.0"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lang": "klingon"}, "language 'klingon'"),
        ({"base": "absent"}, "absent: no such pipeline"),
        ({"resume": True}, "together with --base"),
        ({"name": "my.ner"}, "choose another --name"),
        ({"labels": "PER"}, "expected pairs"),
        ({"dev": "${dev}.txt"}, "cannot hold a path"),
        ({"seed": -1}, "found seed -1"),
        ({"overrides": {"training.max_epoch": 1}}, "mean training.max_epochs?"),
        ({"overrides": {"training.eval_frequency": 0}}, "found eval_frequency 0"),
        ({"overrides": {"training.patience": "long"}}, "patience"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        make_config("ner", **options)


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        ("ner", {"name": "ner"}, "already has a component named 'ner'"),
        ("ner", {"resume": True}, "no deepnl_ner component"),
        ("ner", {"resume": True, "vectors": "v.txt"}, "keeps the component's"),
        ("ner", {"lang": "de"}, "language is 'en'"),
        ("pos", {"replace": True}, "--replace found no component"),
    ],
)
def test_options_that_do_not_fit_the_base(stock_folder, task, options, message):
    with pytest.raises(InputError, match=message):
        make_config(task, base=stock_folder, **options)

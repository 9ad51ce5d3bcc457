import logging
import shutil

import pandas as pd
import pytest
import spacy
from spacy.language import Language
from spacy.tokens import Doc

from spacy_deepnl import evaluate, train
from spacy_deepnl.files import InputError

TEXT = "Grace Hopper visited New York."
RECORDS = [
    {"text": "Ada visited Rome.", "spans": [[0, 3, "PER"], [12, 16, "LOC"]]},
    {"text": "Oslo praised Alan.", "spans": [[0, 4, "LOC"], [13, 17, "PER"]]},
]


def entities(nlp, text=TEXT):
    return [(ent.text, ent.label_) for ent in nlp(text).ents]


def weights(nlp, name):
    return nlp.get_pipe(name).to_bytes(exclude=["vocab"])


def test_saved_pipeline_annotates_and_has_its_scores(ner_folder):
    nlp = spacy.load(ner_folder)
    assert entities(nlp) == [("Grace Hopper", "PER"), ("New York", "LOC")]
    assert nlp.meta["performance"]["ents_f"] == 1.0
    assert [row["label"] for row in nlp.meta["dev_scores"]] == [None, "LOC", "PER"]


def test_pos(train_file, quick):
    nlp = train("pos", train_file, overrides=quick)
    assert [t.pos_ for t in nlp("Ada left Oslo.")] == [
        "PROPN",
        "VERB",
        "PROPN",
        "PUNCT",
    ]


def test_returns_the_best_checkpoint(train_file, dev_file):
    def run(steps, dev):
        overrides = {"training.max_steps": steps, "training.eval_frequency": 1}
        return train("tag", train_file, dev=dev, overrides=overrides)

    # Only an early checkpoint agrees with an early checkpoint's guesses.
    early = run(1, dev_file)
    guesses = [early(" ".join(f"w{i}x" for i in range(0, 3000, 13)) + " " + TEXT)]
    nlp = run(20, guesses)
    assert evaluate(run(20, dev_file), guesses)[0]["score"] < 1
    assert evaluate(nlp, guesses)[0]["score"] == nlp.meta["performance"]["tag_acc"] == 1


def test_steps_after_the_last_evaluation_count(train_file, dev_file, quick):
    rare = {**quick, "training.eval_frequency": 1000}
    nlp = train("ner", train_file, dev=dev_file, overrides=rare)
    assert nlp.meta["performance"]["ents_f"] == 1.0


def test_the_seed_decides_the_model(train_file):
    short = {"training.max_steps": 3}
    first, again, other = (
        weights(train("ner", train_file, seed=seed, overrides=short), "ner")
        for seed in (1, 1, 2)
    )
    assert first == again != other


def test_holds_out_whole_documents(train_file, one_step, caplog):
    with caplog.at_level(logging.INFO):
        nlp = train("tag", train_file, overrides=one_step)
    assert "Holding out 2 of 20 documents" in caplog.text
    support = {row["label"]: row["support"] for row in nlp.meta["dev_scores"]}
    assert support["VBD"] == 8


@pytest.mark.parametrize("wrap", [iter, pd.DataFrame])
def test_tiny_corpus_in_memory(wrap, quick, caplog):
    nlp = train("ner", wrap(RECORDS), overrides=quick)
    assert entities(nlp, "Ada visited Rome.") == [("Ada", "PER"), ("Rome", "LOC")]
    assert "scores are on the training data" in caplog.text


def test_shows_misaligned_spans_once(one_step, caplog):
    cut = {"text": "Londoners left.", "spans": [[0, 6, "LOC"]]}
    train("ner", [*RECORDS, cut], overrides=one_step)
    assert caplog.text.count("treated as unknown: 1 (<input>:3: 'London')") == 1


def test_renames_and_drops_labels(train_file, dev_file, quick):
    labels = "PER=PERSON,LOC=O"
    nlp = train("ner", train_file, dev=dev_file, labels=labels, overrides=quick)
    assert entities(nlp) == [("Grace Hopper", "PERSON")]
    assert nlp.meta["performance"]["ents_f"] == 1.0


def test_saved_pipeline_needs_no_inputs(
    tmp_path, train_file, vectors_file, gazetteer_file, quick
):
    inputs = tmp_path / "inputs"
    inputs.mkdir()
    data, vectors, places = (
        shutil.copy(file, inputs) for file in (train_file, vectors_file, gazetteer_file)
    )
    train(
        "ner",
        data,
        output=tmp_path / "model",
        vectors=vectors,
        gazetteers=[f"LOC={places}"],
        overrides=quick,
    )
    shutil.rmtree(inputs)
    nlp = spacy.load(tmp_path / "model")
    assert entities(nlp) == [("Grace Hopper", "PER"), ("New York", "LOC")]
    data = nlp.config["initialize"]["components"]["ner"]["features"]
    assert data["vectors"]["source"] == vectors  # so that the config can train it again
    assert nlp.vocab.vectors.size == 0
    features = nlp.config["components"]["ner"]["model"]["tok2vec"]["features"]
    assert {"vectors", "gazetteer"} < features.keys()


def test_base_is_copied_untouched(tmp_path, stock_folder, train_file, quick):
    train("ner", train_file, base=stock_folder, output=tmp_path, overrides=quick)
    nlp, base = spacy.load(tmp_path), spacy.load(stock_folder)
    assert nlp.pipe_names == ["tagger", "attribute_ruler", "deepnl_ner", "ner"]
    assert nlp.disabled == ["senter"]
    for name in base.component_names:
        assert weights(nlp, name) == weights(base, name)
    assert [token.text for token in nlp("gimme")] == ["gim", "me"]
    assert nlp.vocab["Rome"].vector.tolist() == [1, 2, 3]
    assert nlp.meta["license"] == "CC BY-SA 4.0"
    assert nlp.meta["performance"]["ents_f"] == 1.0
    assert {("Grace Hopper", "PER"), ("New York", "LOC")} <= set(entities(nlp))


def test_new_tagger_prevails_and_feeds_the_rules(stock_folder, train_file, quick):
    nlp = train("tag", train_file, base=stock_folder, overrides=quick)
    doc = nlp("Ada left Oslo.")
    assert [token.tag_ for token in doc] == ["NNP", "VBD", "NNP", "."]
    assert doc[1].pos_ == "AUX"


@Language.component("test_fails_if_run")
def fails_if_run(doc):
    raise AssertionError("a frozen component ran")


def test_base_does_not_run_during_training(tmp_path, train_file, one_step):
    base = spacy.blank("en")
    base.add_pipe("test_fails_if_run")
    base.to_disk(tmp_path)
    nlp = train("ner", train_file, base=tmp_path, overrides=one_step)
    assert nlp.pipe_names == ["test_fails_if_run", "ner"]


def test_resume_in_place_adds_labels(tmp_path, ner_folder, quick):
    model = shutil.copytree(ner_folder, tmp_path / "model")
    more = [
        *RECORDS,
        {"text": "Acme left Rome.", "spans": [[0, 4, "ORG"], [10, 14, "LOC"]]},
    ]
    train("ner", more, base=model, output=model, resume=True, overrides=quick)
    nlp = spacy.load(model)
    assert entities(nlp, "Acme left Rome.") == [("Acme", "ORG"), ("Rome", "LOC")]
    assert ("New York", "LOC") in entities(nlp)  # known only from the first training


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dev": "absent.conllu"}, "absent.conllu: no such file"),
        ({"vectors": "absent.vec"}, "absent.vec: no such file"),
        ({"gazetteers": ["LOC=absent.txt"]}, "absent.txt: no such file"),
        ({"labels": "PERSON=PER"}, "names PERSON, but the data's labels are LOC, PER"),
        ({"labels": "PER=O,LOC=O"}, "no labels to learn"),
        ({"overrides": {"training.patience": "long"}}, "patience"),
        ({"overrides": {"training.optimizer.@optimizers": "Eve.v1"}}, "Eve.v1"),
    ],
)
def test_bad_input_stops_before_training(tmp_path, train_file, options, message):
    with pytest.raises(InputError, match=message):
        train("ner", train_file, output=tmp_path / "model", **options)
    assert list(tmp_path.iterdir()) == []


def test_output_is_checked_first(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(InputError, match="did not write"):
        train("ner", "absent.conllu", output=tmp_path)


def test_an_entity_across_sentences_is_kept_whole(one_step):
    doc = Doc(
        spacy.blank("en").vocab,
        words=["Yahoo", "!", "Inc", "fell", "."] * 60,
        sent_starts=[True, False, True, False, False] * 60,
        ents=["B-ORG", "I-ORG", "I-ORG", "O", "O"] * 60,
    )
    assert train("ner", [doc], overrides=one_step).meta["dev_scores"][0]["support"] == 6


def test_a_pipeline_changed_in_place_can_be_resumed_in_place(
    ner_folder, train_file, one_step, tmp_path
):
    folder = shutil.copytree(ner_folder, tmp_path / "model")
    nlp = spacy.load(folder)
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "X", "pattern": "x"}])
    nlp.to_disk(folder)
    train(
        "ner", train_file, base=folder, resume=True, output=folder, overrides=one_step
    )
    assert spacy.load(folder).get_pipe("entity_ruler").labels == ("X",)


@spacy.registry.callbacks("test_interrupt")
def create_interrupt():
    def interrupt(nlp, state):
        if state["step"] == 33:
            raise KeyboardInterrupt

    return interrupt


def test_ctrl_c_keeps_the_best_checkpoint_and_the_earlier_output(
    train_file, ner_folder, quick, tmp_path
):
    output = shutil.copytree(ner_folder, tmp_path / "model")
    earlier = (output / "ner" / "model").read_bytes()
    interrupt = {"training.before_update": {"@callbacks": "test_interrupt"}}
    settings = quick | interrupt | {"training.max_steps": 99}
    for name in ("model-interrupted", "model-interrupted-2"):
        with pytest.raises(KeyboardInterrupt) as caught:
            train("ner", train_file, output=output, overrides=settings)
        for nlp in (spacy.load(tmp_path / name), caught.value.nlp):
            assert [ent.text for ent in nlp("Ada left Rome .").ents] == ["Ada", "Rome"]
    assert (output / "ner" / "model").read_bytes() == earlier


@pytest.mark.parametrize(
    ("task", "count"), [("tag", 4001), ("ner", 1001), ("sentiment", 1001)]
)
def test_too_many_labels(task, count):
    records = [
        {"text": "a", "label": f"L{i}" if task == "sentiment" else [[0, 1, f"L{i}"]]}
        for i in range(count)
    ]
    with pytest.raises(InputError, match=f"limit of {count - 1:,}.*--label-column"):
        train(task, records, dev=records[:1], label_column="label")

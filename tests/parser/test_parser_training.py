import json

import numpy
import pytest
import spacy
from click.testing import CliRunner
from spacy.cli.train import train as spacy_train
from spacy.tokens import Doc
from spacy.training import Example

from spacy_deepnl import InputError, annotate, evaluate, make_config, train
from spacy_deepnl.cli.main import main
from spacy_deepnl.corpus.examples import make_example
from spacy_deepnl.corpus.gold import read_gold
from spacy_deepnl.workflows.gold import Gold
from spacy_deepnl.workflows.tasks import TASKS, Task

TEXT = "The cats saw the dogs ."
HEADS = [1, 2, 2, 4, 2, 2]
DEPS = ["det", "nsubj", "ROOT", "det", "obj", "punct"]


def totals(rows):
    return {r["metric"]: r["score"] for r in rows if r["label"] is None}


def test_spacy_train_with_the_ready_config(treebank, briefly, tmp_path):
    TASKS["parser"].ready_config().to_disk(tmp_path / "config.cfg", interpolate=False)
    paths = {"paths.train": str(treebank), "paths.dev": str(treebank)}
    overrides = {**briefly, **paths, "training.eval_frequency": 119}
    spacy_train(tmp_path / "config.cfg", tmp_path, overrides=overrides)
    assert spacy.load(tmp_path / "model-best").meta["performance"]["dep_las"] == 1


def test_the_command_trains_a_pipeline_for_raw_text(treebank, briefly, tmp_path):
    settings = [f"--{key}={value}" for key, value in briefly.items()]
    command = ["train", "parser", str(treebank), "-o", str(tmp_path), *settings]
    assert "LAS: 100.00%" in CliRunner().invoke(main, command).output
    doc = spacy.load(tmp_path)("The cats saw the dogs. The birds\nliked the books.")
    assert [sentence.root.text for sentence in doc.sents] == ["saw", "liked"]


def test_the_ready_config_has_the_factorys_defaults(nlp, treebank):
    other = spacy.blank("en")
    other.add_pipe("deepnl_parser", "parser")
    ready, default = (n.get_pipe_config("parser")["model"] for n in (nlp, other))
    assert {**ready, "tok2vec": {**ready["tok2vec"], "features": None}} == default


def test_scores_of_known_mistakes(nlp):
    """Against this gold, a punctuation mark has the wrong head, one label has the wrong
    subtype and one is wrong outright."""
    deps = ["det:poss", "nsubj", "ROOT", "det", "iobj", "punct"]
    gold = Doc(nlp.vocab, TEXT.split(), heads=[1, 2, 2, 4, 2, 4], deps=deps)
    rows = evaluate(nlp, [gold, gold], task="parser")
    assert totals(rows) == pytest.approx(
        {
            "las": 3 / 5,
            "uas": 1,
            "conll_las": 4 / 6,
            "conll_uas": 5 / 6,
            "sentence_f1": 1,
        }
    )
    assert [r["support"] for r in rows[:5]] == [10, 10, 12, 12, 2]
    assert {r["label"]: r["recall"] for r in rows}["iobj"] == 0


def test_the_commands_print_the_scores(parser_folder, treebank):
    command = ["evaluate", str(parser_folder), str(treebank), "--raw-text"]
    output = CliRunner().invoke(main, command).output
    assert "LAS: 100.00%, UAS: 100.00%, sentence F1: 100.00%" in output
    rows = json.loads(CliRunner().invoke(main, [*command, "--json"]).stdout)
    assert {row["task"] for row in rows} == {"pos", "parser"}


def test_written_conllu_reads_back(nlp, tmp_path):
    path = tmp_path / "out.conllu"
    list(annotate(nlp, [f"\n{TEXT}\n{TEXT}"], output=path) or ())
    docs = list(read_gold(path, nlp, task="parser"))
    assert [[(t.head.i, t.dep_) for t in doc] for doc in docs] == [
        list(zip(HEADS, DEPS, strict=True))
    ] * 2


def test_resuming_adds_labels_and_keeps_the_rest(nlp, parser_folder, treebank, briefly):
    nlp.get_pipe("parser").add_label("new")
    assert [token.dep_ for token in nlp(TEXT)] == DEPS
    options = {"base": parser_folder, "resume": True, "overrides": briefly}
    resumed = train("parser", treebank, dev=treebank, labels="obj=dobj", **options)
    assert resumed(TEXT)[4].dep_ == "dobj"


def test_gold_with_gaps_and_other_tokens(fit):
    nlp = spacy.blank("en")
    nlp.add_pipe("deepnl_parser")
    gold = Doc(
        nlp.vocab,
        ["The", "cats", "saw", "the", "hotdogs", ".", "\n", "Birds", "fly", "."],
        spaces=[1, 1, 1, 1, 1, 0, 0, 1, 0, 0],
        heads=[1, 2, 2, 4, 2, 2, 7, 8, 8, 8],
        deps=[*DEPS, "dep", "nsubj", "ROOT", "punct"],
    )
    words = ["The", "cats", "saw", "the", "hot", "dogs", ".", "Birds", "fly."]
    unparsed = Doc(nlp.vocab, ["No", "tree"])
    examples = [Example(Doc(nlp.vocab, words), gold), make_example(unparsed, nlp)]
    fit(nlp, examples, steps=40)
    doc = nlp(Doc(nlp.vocab, words))
    assert [doc[i].head.i for i in (0, 1, 2, 3, 4, 6, 7)] == [1, 2, 2, 4, 2, 2, 8]
    assert doc[7].is_sent_start
    assert not doc.has_annotation("POS")


def test_documents_split_into_sentences_with_their_trees(nlp, treebank, tmp_path):
    partial = treebank.read_text().replace("2\tdet", "_\t_", 1)
    (tmp_path / "a.conllu").write_text("# newdoc\n" + partial)
    gold = Gold(tmp_path / "a.conllu", nlp, task="parser")
    first, second, *_ = gold.units(gold.documents, whole=False)
    assert len(gold.documents) == 1
    assert [token.i for token in first if token.is_sent_start] == [0]
    assert [(t.head.i, t.dep_) for t in first[:2]] == [(0, ""), (2, "nsubj")]
    assert [token.head.i for token in second[:5]] == HEADS[:5]


def test_another_encoder_and_other_places(treebank, fit):
    nlp = spacy.blank("en")
    encoder = {"@architectures": "spacy.Tok2VecListener.v1", "width": 32}
    shared = {"@architectures": "spacy_deepnl.WindowEncoder.v1", "width": 32}
    nlp.add_pipe("tok2vec", config={"model": shared})
    places = {"words": ["stack0", "stack1.right1.left1", "buffer2"], "labels": []}
    model = {"tok2vec": encoder, "depth": 0, **places}
    nlp.add_pipe("deepnl_parser", config={"model": model})
    fit(nlp, [make_example(doc, nlp) for doc in read_gold(treebank, nlp)], steps=40)
    assert [token.head.i for token in nlp(TEXT)] == HEADS


@pytest.mark.parametrize(
    ("setting", "value", "message"),
    [
        ("words", ["queue0"], "'queue0' is no place"),
        ("words", [], "reads no words"),
        ("labels", ["stack0"], "has no label yet"),
        ("distances", [["stack0"]], "give pairs"),
        ("width", 100, "multiples of 32"),
    ],
)
def test_bad_settings(setting, value, message):
    with pytest.raises(InputError, match=message):
        make_config("parser", overrides={f"components.parser.model.{setting}": value})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0\troot", "2\troot", r"bad.conllu:2: found a cycle"),
        ("2\tdet", "20\tdet", r"bad.conllu:1: found the head '20'"),
    ],
)
def test_a_broken_tree_is_named(treebank, tmp_path, old, new, message):
    path = tmp_path / "bad.conllu"
    path.write_text(treebank.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=message):
        train("parser", path)


def test_data_that_holds_no_trees(nlp, train_file, tmp_path):
    with pytest.raises(InputError, match="no labels for the task 'parser'"):
        train("parser", train_file)
    (tmp_path / "tags.txt").write_text("Dogs NNS\nbark VBP\n")
    with pytest.raises(InputError, match=r"tags.txt:1: .* expected CoNLL-U"):
        train("parser", tmp_path / "tags.txt")
    cyclic = Doc(nlp.vocab, ["a", "b"])
    cyclic.from_array(["HEAD"], numpy.array([1, -1]).astype("uint64"))
    with pytest.raises(InputError, match="cycle in Doc 1"):
        train("parser", [cyclic])


@pytest.fixture
def tagger_after_parser(monkeypatch):
    """A task whose ready config has an earlier component."""
    config = TASKS["tag"].ready_config()
    config["nlp"]["pipeline"].insert(0, "parser")
    config["components"]["parser"] = {"factory": "deepnl_parser"}
    config["training"]["annotating_components"] = ["parser"]
    ready = Task.ready_config
    monkeypatch.setattr(
        Task, "ready_config", lambda t: config.copy() if t.name == "tag" else ready(t)
    )


@pytest.mark.usefixtures("tagger_after_parser")
def test_a_base_stands_in_for_an_earlier_component(parser_folder, trained_folder):
    config = make_config("tag", base=parser_folder)
    assert config["nlp"]["pipeline"] == ["parser", "tagger"]
    assert config["components"]["parser"] == {"source": str(parser_folder)}
    assert config["training"]["annotating_components"] == ["parser"]

    config = make_config("tag", base=trained_folder, name="parser")
    assert config["nlp"]["pipeline"] == [
        "tagger",
        "deepnl_parser",
        "parser",
        "pos",
        "ner",
    ]
    assert config["training"]["annotating_components"] == ["deepnl_parser"]
    assert config["training"]["frozen_components"] == ["tagger", "pos", "ner"]


@pytest.mark.parametrize("label", ["obj", "dobj"])
def test_roles_stay_on_only_if_they_know_the_new_labels(
    treebank, tmp_path, caplog, label
):
    data = tmp_path / "trees.conllu"
    data.write_text(treebank.read_text().replace("\tobj\t", f"\t{label}\t"))
    options = {"base": "spacy_deepnl", "overrides": {"training.max_steps": 20}}
    train("parser", data, replace=True, output=tmp_path / "model", **options)
    doc = spacy.load(tmp_path / "model")("The cats saw the dogs.")
    assert ("frames" in doc.spans) == (label == "obj")
    assert ("'srl' does not know" in caplog.text) == (label == "dobj")

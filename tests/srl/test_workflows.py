import json
from importlib.resources import files

import pytest
import spacy
from click.testing import CliRunner
from spacy.cli.train import train as spacy_train

import spacy_deepnl
from spacy_deepnl import InputError
from spacy_deepnl.cli.main import main

TEXT = "Ada saw the dog today."
FRAMES = [("saw", [("ARG0", "Ada"), ("ARG1", "the dog"), ("ARGM-TMP", "today")])]


def totals(rows):
    return {
        r["metric"]: r["score"] for r in rows if r["task"] == "srl" and not r["label"]
    }


def test_training_adds_the_parser_that_it_needs(labeller):
    assert labeller.pipe_names == ["parser", "srl"]
    assert labeller.meta["performance"]["srl_gold_f"] == 1.0
    assert set(totals(labeller.meta["dev_scores"]).values()) == {1.0}


def test_data_without_trees_gives_a_pipeline_that_needs_none(
    role_files, briefly, shown, caplog
):
    nlp = spacy_deepnl.train("srl", role_files["bare"], lang="nl", overrides=briefly)
    assert "no parse trees" in caplog.text
    assert nlp.pipe_names == ["sentencizer", "srl"]
    assert shown(nlp(f"{TEXT} {TEXT}")) == FRAMES * 2


def test_the_parser_of_a_base_is_used_and_labels_are_mapped(
    roles_folder, role_files, briefly, shown, tmp_path
):
    base = spacy.load(roles_folder, exclude=["srl"])
    base.add_pipe("merge_entities")
    base.to_disk(tmp_path)
    labels = "ARG0=AGENT,ARGM-TMP=O"
    nlp = spacy_deepnl.train(
        "srl", role_files["bare"], base=tmp_path, labels=labels, overrides=briefly
    )
    assert nlp.pipe_names == ["parser", "srl", "merge_entities"]
    assert shown(nlp(TEXT)) == [("saw", [("AGENT", "Ada"), ("ARG1", "the dog")])]


def test_resuming_learns_new_roles(roles_folder, role_files, briefly, shown):
    nlp = spacy_deepnl.train(
        "srl",
        role_files["bare"],
        base=roles_folder,
        resume=True,
        labels="ARG1=THEME",
        overrides=briefly,
    )
    assert nlp.pipe_names == ["parser", "srl"]
    assert shown(nlp(TEXT))[0][1][1] == ("THEME", "the dog")


def test_spacy_trains_the_ready_config_from_converted_files(
    role_files, briefly, shown, tmp_path
):
    spacy_deepnl.convert(role_files["train"], tmp_path / "train.spacy")
    paths = {
        "paths.train": str(tmp_path / "train.spacy"),
        "paths.dev": str(role_files["dev"]),
    }
    config = files("spacy_deepnl.components") / "srl" / "config.cfg"
    overrides = {**paths, **briefly, "training.eval_frequency": 90}
    spacy_train(str(config), tmp_path / "out", overrides=overrides)
    assert shown(spacy.load(tmp_path / "out" / "model-best")(TEXT)) == FRAMES


def test_the_command_trains_and_names_an_unclosed_bracket(role_files, tmp_path):
    def train(path):
        arguments = ["train", "srl", str(path), "-o", str(tmp_path / "model")]
        return CliRunner().invoke(main, [*arguments, "--training.max_steps", "2"])

    broken = tmp_path / "broken.conll"
    broken.write_text("Ada - (ARG0*)\nsaw see (V*)\nthe - (ARG1*\ndog - *\n")
    result = train(broken)
    assert result.exit_code == 1
    assert "broken.conll:3: the bracket (ARG1 in column 3 is never" in result.output
    assert train(role_files["dev"]).exit_code == 0
    assert spacy.load(tmp_path / "model")(TEXT).has_annotation("DEP")


def test_evaluation_with_gold_and_with_predicted_predicates(labeller, tmp_path):
    path = tmp_path / "test.conll"
    path.write_text(
        "Ada - (ARG0*)\nsaw see (V*)\nKurt - (ARG2*)\ntoday - (ARGM-TMP*)\n. - *\n\n"
        "Kurt -\ngave -\nup -\n. -\n"
    )
    for raw_text in (False, True):
        rows = spacy_deepnl.evaluate(labeller, path, raw_text=raw_text)
        assert totals(rows) == pytest.approx(
            {
                "f1_gold_predicates": 2 / 3,
                "f1_predicted_predicates": 4 / 7,
                "predicate_f1": 2 / 3,
            }
        )
    supports = {row["label"]: row["support"] for row in rows if row["label"]}
    assert supports == {"ARG0": 1, "ARG1": 0, "ARG2": 1, "ARGM-TMP": 1}


def test_the_command_prints_the_scores(roles_folder, role_files):
    arguments = ["evaluate", str(roles_folder), str(role_files["dev"]), "--task", "srl"]
    output = CliRunner().invoke(main, arguments).output
    assert "ARGM-TMP" in output
    assert "with gold predicates: 100.00%, with predicted ones: 100.00%" in output


def test_data_for_another_task_is_refused(train_file, role_files):
    with pytest.raises(InputError, match=r"train.conllu:\d+: found no predicate"):
        spacy_deepnl.train("srl", train_file)
    with pytest.raises(InputError, match="no labels for the task 'srl'"):
        spacy_deepnl.train("srl", [spacy.blank("en")("No frames here")])
    with pytest.raises(InputError, match="cannot rename"):
        spacy_deepnl.train("srl", role_files["dev"], labels="V=REL")


def test_annotate_writes_frames(labeller, tmp_path):
    for name in ("out.jsonl", "out.conllu"):
        spacy_deepnl.annotate(
            labeller, [{"text": "the dog gave up."}], output=tmp_path / name
        )
    assert json.loads((tmp_path / "out.jsonl").read_text())["frames"] == [
        {
            "predicate": {"start": 8, "end": 15, "text": "gave up"},
            "arguments": [{"label": "ARG0", "start": 0, "end": 7, "text": "the dog"}],
        }
    ]
    lines = (tmp_path / "out.conllu").read_text().splitlines()
    roles = [
        line.split("Roles=")[1].split("|")[0] for line in lines if "Roles=" in line
    ]
    assert roles == ["1:B-ARG0", "1:I-ARG0", "1:B-V", "1:I-V"]

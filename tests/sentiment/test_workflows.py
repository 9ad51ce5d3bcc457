import json
from importlib.resources import files

import pytest
import spacy
from click.testing import CliRunner
from spacy.cli.train import train as spacy_train
from spacy.tokens import DocBin

import spacy_deepnl
from spacy_deepnl import InputError
from spacy_deepnl.cli.main import main

THREE = ("positive", "negative", "neutral")
BAG_OF_WORDS = {
    "model": {
        "@architectures": "spacy.TextCatBOW.v3",
        "exclusive_classes": True,
        "ngram_size": 1,
        "no_output_layer": False,
        "length": 1024,
    }
}


def deepnl(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def best(doc):
    return max(doc.cats, key=doc.cats.get)


def test_vectors_train_evaluate_and_annotate(records, write_csv, tmp_path):
    stars = dict(zip(THREE, (5, 1, 3), strict=True))
    rows = [
        {"review": r["text"], "stars": stars[r["label"]]}
        for r in records(150, THREE, 0)
    ]
    data, model = write_csv(tmp_path / "a.csv", rows), tmp_path / "model"
    options = ["--text-column", "review", "--label-column", "stars"]
    options += ["--labels", "1=negative,3=neutral,5=positive"]
    vectors = tmp_path / "a.vec"
    deepnl(
        "vectors", data, "-o", vectors, "--method", "sentiment", "--dim", 8, *options
    )
    settings = ["--vectors", vectors, "--training.max_steps", 20]
    result = deepnl("train", "sentiment", data, "-o", model, *settings, *options)
    assert result.stderr.startswith("Labels: 1 -> negative (50), 3 -> neutral (50)")
    assert "Sentiment macro-F1: 100.00%, accuracy: 100.00%" in result.stdout

    total, *classes = json.loads(
        deepnl("evaluate", model, data, "--json", *options).stdout
    )
    assert (total["score"], total["support"], len(classes)) == (1, 150, 3)
    nlp = spacy.load(model)
    assert nlp("good")._.sentiment_vector.shape == (8,)
    assert nlp.vocab.vectors.size == 0
    assert nlp("").cats == {"positive": 0, "negative": 0, "neutral": 1}


def test_spacy_train_with_the_ready_config(records, write_csv, tmp_path):
    config = files("spacy_deepnl.components") / "sentiment" / "config.cfg"
    overrides = {
        "paths.train": str(write_csv(tmp_path / "a.csv", records(100, negated=0))),
        "components.sentiment.prefix": "mood/",
        "training.max_steps": 10,
        "training.eval_frequency": 10,
    }
    spacy_train(str(config), tmp_path, overrides=overrides)
    nlp = spacy.load(tmp_path / "model-best")
    assert best(nlp("The show was dire .")) == "mood/negative"
    assert nlp.meta["performance"]["sentiment_f"] == 1
    assert nlp.get_pipe("sentiment").cfg["factor"] != 1
    assert spacy_deepnl.evaluate(nlp, tmp_path / "a.csv")[0]["score"] == 1


def test_the_same_seed_gives_the_same_model(records, quick_train):
    vectors = {"initialize.components.sentiment.method": "sentiment"}
    first, second = (
        quick_train(records(60), vectors)("Not fun").cats for _ in range(2)
    )
    assert first == second


def test_kept_classes_have_no_polarity(quick_train):
    texts = {
        "flood": "water is rising",
        "fire": "smoke and flames",
        "none": "a nice day",
    }
    data = [{"text": text, "label": label} for label, text in texts.items()] * 3
    nlp = quick_train(data, labels="keep")
    doc = nlp("so much smoke")
    assert (best(doc), doc[0]._.polarity, doc[:]._.polarity) == ("fire", None, None)
    assert spacy_deepnl.evaluate(nlp, data)[0]["score"] == 1
    (record,) = spacy_deepnl.annotate(nlp, ["water"])
    assert record.keys() == {"text", "ents", "cats"}


def test_a_second_component_leaves_the_polarities(nlp, sentiment_folder):
    data = [{"text": "a film", "label": "film"}, {"text": "a meal", "label": "meal"}]
    both = spacy_deepnl.train(
        "sentiment",
        data,
        labels="keep",
        base=sentiment_folder,
        overrides={"training.max_steps": 2},
    )
    doc = both("The meal was good")
    assert set(doc.cats) == {"positive", "negative", "film", "meal"}
    assert doc[3]._.polarity == nlp(doc.text)[3]._.polarity
    polar = [{"text": "The film was good .", "label": "pos"}]
    for test, expected in ((polar, "positive"), (data[:1], "film")):
        assert spacy_deepnl.evaluate(both, test)[1]["label"] == expected


def test_another_components_keys_are_not_overwritten_or_scored(
    nlp, records, examples_of, quick_train, tmp_path
):
    base = spacy.blank("en")
    textcat = base.add_pipe("textcat", config=BAG_OF_WORDS)
    for label in ("POSITIVE", "negative"):
        textcat.add_label(label)
    base.initialize()
    base.to_disk(tmp_path)
    data = records(40, negated=0)
    with pytest.raises(InputError, match=r"sets negative .*sentiment\.prefix"):
        quick_train(data, base=tmp_path)
    both = quick_train(data, {"components.sentiment.prefix": "new/"}, base=tmp_path)
    assert len(both("good").cats) == 4

    textcat = nlp.add_pipe("textcat", config=BAG_OF_WORDS)
    textcat.initialize(lambda: examples_of(nlp, data), labels=["POSITIVE", "NEGATIVE"])
    assert spacy_deepnl.evaluate(nlp, data)[0]["score"] == 1
    assert nlp.evaluate(examples_of(nlp, data))["sentiment_f"] == 1


def test_dev_data_that_lacks_a_class(records, quick_train, caplog):
    nlp = quick_train(records(90, THREE, 0), dev=records(200))
    assert "The dev data has no texts of neutral" in caplog.text
    assert best(nlp("The room was open .")) == "neutral"


@pytest.mark.parametrize(
    ("numbers", "labels"), [((1, -1, 0), None), ((5, 1, 3), "1=neg,3=neutral,5=pos")]
)
def test_labels_keep_the_meaning_that_they_had_in_training(
    records, quick_train, tmp_path, caplog, numbers, labels
):
    number = dict(zip(THREE, numbers, strict=True))
    data = [{**r, "label": number[r["label"]]} for r in records(90, THREE, 0)]
    quick_train(data, labels=labels, output=tmp_path / "a")
    part = [r for r in data if r["label"] != number["negative"]]
    for options in ({}, {"labels": labels}):
        assert spacy_deepnl.evaluate(tmp_path / "a", part, **options)[0]["score"] == 1
    resumed = quick_train(part, base=tmp_path / "a", resume=True)
    assert best(resumed("The room was open .")) == "neutral"
    assert "The training data has no texts of negative" in caplog.text


def test_convert_takes_a_map(write_csv, tmp_path):
    data = write_csv(tmp_path / "a.csv", [{"text": "a", "label": 5}])
    output = tmp_path / "a.spacy"
    deepnl("convert", data, "-o", output, "--task", "sentiment", "--labels", "5=pos")
    (doc,) = DocBin().from_disk(output).get_docs(spacy.blank("en").vocab)
    assert doc.cats == {"positive": 1}


def test_lexicons_cover_words_that_training_lacks(
    records, words, quick_train, tmp_path
):
    for name, extra in (("positive", "splendid"), ("negative", "rubbish")):
        (tmp_path / name).write_text("\n".join([*words[name], extra]))
    nlp = quick_train(records(100, negated=0), gazetteers=sorted(tmp_path.iterdir()))
    assert [best(doc) for doc in nlp.pipe(["Splendid", "rubbish"])] == list(THREE[:2])


def test_a_lexicons_entry_never_stands_for_all_names_or_links(
    records, words, quick_train, tmp_path, caplog
):
    entries = [*words["positive"], "@>-->--", "https://example.com"]
    (tmp_path / "praise").write_text("\n".join(entries))
    nlp = quick_train(records(100, negated=0), gazetteers=[tmp_path / "praise"])
    assert "phrases, links and @names left out: 2" in caplog.text
    assert nlp("@ann https://example.org").cats == {"positive": 0.5, "negative": 0.5}


def test_chinese(quick_train):
    data = [{"text": "房间很干净", "label": 1}, {"text": "房间太脏了", "label": 0}]
    assert best(quick_train(data, lang="zh")("干净的酒店")) == "positive"


def test_resuming_learns_new_words_but_no_new_class(
    sentiment_folder, records, quick_train
):
    data = [{"text": "It rocks", "label": 1}, {"text": "It stinks", "label": 0}]
    nlp = quick_train(data, base=sentiment_folder, resume=True)
    texts = ["rocks", "stinks", "The film was superb ."]
    assert list(map(best, nlp.pipe(texts))) == ["positive", "negative", "positive"]
    with pytest.raises(InputError, match=r"class 'neutral'.*--replace"):
        quick_train(records(9, THREE), base=sentiment_folder, resume=True)


def test_evaluation_counts_mistakes_and_refuses_other_classes(nlp, records):
    data = [{"text": "The film was good .", "label": label} for label in (1, 1, 1, 0)]
    total, positive, negative = spacy_deepnl.evaluate(nlp, data)
    assert (total["accuracy"], positive["precision"], negative["recall"]) == (
        0.75,
        0.75,
        0,
    )
    assert total["score"] == pytest.approx(3 / 7)
    with pytest.raises(InputError, match=r"<input>:3: .*'neutral'.*neutral=_"):
        spacy_deepnl.evaluate(nlp, records(3, THREE))
    with pytest.raises(InputError, match="has no deepnl_sentiment"):
        spacy_deepnl.evaluate(spacy.blank("en"), data, task="sentiment")


def test_evaluation_tells_labelled_texts_from_other_gold(
    nlp, trained, dev_file, records
):
    trained.add_pipe("sentiment", source=nlp)
    spans = {"text": "Ada left", "label": [[0, 3, "PER"]]}
    rows = spacy_deepnl.evaluate(trained, [dev_file, spans, *records(4)])
    totals = {row["task"]: row["support"] for row in rows if row["label"] is None}
    assert (totals["sentiment"], totals["ner"]) == (4, 25)


def test_annotate_writes_scores_and_polarities(nlp, tmp_path):
    doc = nlp("So vile")
    (record,) = spacy_deepnl.annotate(nlp, [doc.text])
    assert record["cats"] == pytest.approx(doc.cats, abs=1e-4)
    assert record["polarity"] == pytest.approx(doc[:]._.polarity, abs=1e-4)
    assert record["token_polarity"] == [round(t._.polarity, 4) for t in doc]
    for name, expected in {
        "a.conllu": f"Sentiment={record['token_polarity'][1]}|",
        "a.html": f"negative {doc.cats['negative']:.2f}",
        "a.csv": f",{record['polarity']},",
    }.items():
        spacy_deepnl.annotate(nlp, [doc.text], output=tmp_path / name)
        assert expected in (tmp_path / name).read_text("utf-8")


def test_the_starter():
    nlp = spacy.load("spacy_deepnl", exclude=["tagger", "pos", "ner"])
    expected = {
        "I love this film!": "positive",
        "The food was not good.": "negative",
        "It is not bad.": "positive",
        "The table is in the kitchen.": "neutral",
    }
    assert {doc.text: best(doc) for doc in nlp.pipe(expected)} == expected
    assert nlp("@ann xqzv, https://example.org!").cats["neutral"] == 1
    assert nlp.get_pipe("sentiment").cfg["longest"] > 0
    folder = files("spacy_deepnl.starter") / "pipeline" / "sentiment"
    assert sum(len(file.read_bytes()) for file in folder.iterdir()) < 4e6

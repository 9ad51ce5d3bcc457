import copy
import multiprocessing
import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest
import spacy
import srsly
from spacy.tokens import Doc, DocBin
from thinc.api import Adam, fix_random_seed, set_dropout_rate

from spacy_deepnl import InputError
from spacy_deepnl.kernels import Words
from spacy_deepnl.models.sentiment import features_of
from spacy_deepnl.pipeline import sentiment_reader

TEXT = "The film was not so great ."


@pytest.fixture(scope="module")
def texts():
    rng = random.Random(0)
    rare = ["".join(rng.choices("abdegor", k=5)) for _ in range(100)]
    words = [*TEXT.split() * 20, *rare, "\n"]
    return [" ".join(rng.choices(words, k=k)) for k in [0, 1, 200, *range(2, 20)]]


def close(values):
    return pytest.approx(values, abs=1e-5)


def test_scores_and_polarities(nlp):
    doc = nlp("The meal was superb.")
    assert list(doc.cats) == ["positive", "negative"]
    assert doc.cats["positive"] == close(1 - doc.cats["negative"])
    assert doc.cats["positive"] > 0.8
    assert doc[:]._.polarity == close(doc.cats["positive"] - doc.cats["negative"])
    assert max(doc, key=lambda token: token._.polarity).text == "superb"


@pytest.mark.parametrize(("word", "sign"), [("good", 1), ("bad", -1)])
def test_negation_reaches_words_that_were_never_negated(nlp, word, sign):
    plain, negated = nlp.pipe(f"The trip was {x}very {word}" for x in ("", "not "))
    assert sign * plain[-1]._.polarity > 0 > sign * negated[-1]._.polarity
    assert sign * plain[:]._.polarity > 0 > sign * negated[:]._.polarity


def test_a_sentence_scores_as_it_would_alone(nlp):
    nlp.add_pipe("sentencizer", first=True)
    doc = nlp("The meal was superb. The room was not nice. The show was vile.")
    alone = [nlp(sentence.text)[:]._.polarity for sentence in doc.sents]
    assert [sentence._.polarity for sentence in doc.sents] == close(alone)
    assert numpy.sign(alone).tolist() == [1, -1, -1]


def test_vectors_are_means_over_words(nlp):
    doc = nlp("good \n film zzz")
    good, space, film, unknown = (token._.sentiment_vector for token in doc)
    assert (good.shape, good.any(), space.any(), unknown.any()) == ((32,), 1, 0, 0)
    assert doc[:3]._.sentiment_vector == close((good + film) / 2)
    assert doc._.sentiment_vector == close((good + film) / 3)


@pytest.mark.parametrize(
    "text", ["", " \n", "zzz goodish qqq", "zzz goodish.", "“zzz” ... qqq . .", "."]
)
def test_empty_and_unknown_texts_are_neutral(nlp, text):
    for doc in (nlp(text), next(nlp.pipe([text, TEXT]))):
        assert doc.cats == {"positive": 0.5, "negative": 0.5}
        assert {doc[:]._.polarity, *(token._.polarity for token in doc)} == {0}
        if "." not in text:  # which has a vector
            assert doc._.sentiment_vector.tolist() == [0] * 32


def test_a_span_of_unknown_words_is_neutral_in_any_text(nlp):
    doc = nlp("The meal was superb . zzz goodish .")
    assert doc[:5]._.polarity > 0 == doc[5:]._.polarity


def test_emoji_and_emoticons_are_known_but_marks_links_and_names_are_not(quick_train):
    telling = ["😍", ":)", "10"]
    others = ["!", "…", "$", "€", "@ann", "https://example.com"]
    data = [{"text": f"a {text}", "label": "pos"} for text in telling + others]
    nlp = quick_train(data + [{"text": "a b", "label": "neg"}] * len(data))
    assert all(nlp(f"zzz {text}").cats["positive"] > 0.5 for text in telling)
    assert {nlp(f"zzz {text}").cats["positive"] for text in others} == {0.5}


def test_a_long_text(nlp):
    doc = nlp(Doc(nlp.vocab, words=["not"] * 20_000 + TEXT.split() * 20_000))
    assert doc.cats["negative"] + doc.cats["positive"] == close(1)
    assert doc[-7:]._.polarity < -0.3


def test_the_gradient_by_finite_differences(
    nlp, records, examples_of, finite_differences
):
    pipe = nlp.get_pipe("sentiment")
    model, table = pipe.model, features_of(pipe.model)
    set_dropout_rate(model, 0)
    wrong = [{**r, "label": "positive"} for r in records(2, negated=1)]
    examples = examples_of(nlp, [*wrong, {"text": "", "label": "negative"}])
    words = Words([example.predicted for example in examples])
    scores, backprop = model.begin_update(words)
    backprop(pipe.get_loss(examples, scores)[1])
    rows, d_rows = table._take_gradient()

    def loss():
        table.weights[rows] = used
        return pipe.get_loss(examples, model.predict(words))[0]

    used = table.weights[rows]
    for name in ("W", "b"):
        model.set_param(name, model.get_param(name).copy())
    assert abs(d_rows).max(axis=0).min() > 1e-3  # evidence and every gate
    pairs = [(model.get_param(n), model.get_grad(n)) for n in ("W", "b")]
    for array, gradient in [*pairs, (used[1:], d_rows[1:])]:
        expected = finite_differences(loss, array, step=0.02)
        numpy.testing.assert_allclose(gradient, expected, atol=2e-4, rtol=0.01)


def test_prediction_matches_the_training_pass(
    texts, tmp_path, records, words, quick_train
):
    (tmp_path / "praise").write_text("\n".join(words["positive"]))
    vectors = {"initialize.components.sentiment.method": "sentiment"}
    data = records(90, ("positive", "negative", "neutral"))
    nlp = quick_train(data, vectors, gazetteers=[tmp_path / "praise"])
    pipe = nlp.get_pipe("sentiment")
    pipe.cfg.update(factor=1, offsets=[0, 0, 0], longest=0)
    docs = [nlp.make_doc(f"{text}\n\nnot GOOD") for text in texts]
    expected = pipe.model.ops.softmax(pipe.model.predict(Words(docs)))
    assert pipe.predict(docs).probabilities == close(expected)


def test_calibration_matches_confidence_to_accuracy(nlp, records, examples_of):
    noisy = records(400, negated=0)
    for first, second in zip(noisy[::8], noisy[1::8], strict=True):
        first["label"], second["label"] = second["label"], first["label"]

    def confidence():
        docs = nlp.pipe(record["text"] for record in noisy)
        return numpy.mean([max(doc.cats.values()) for doc in docs])

    before = confidence()
    nlp.evaluate(examples_of(nlp, noisy))
    assert confidence() == before > 0.9  # scoring a loaded pipeline changes nothing
    nlp.get_pipe("sentiment").calibrate(examples_of(nlp, noisy))
    assert confidence() == pytest.approx(0.75, abs=0.02)


def test_evaluation_never_fits_the_test_labels(nlp, records, examples_of):
    nlp.update(examples_of(nlp, records(4)), sgd=Adam(0.001))
    before = nlp(TEXT).cats
    wrong = [{**r, "label": "negative"} for r in records(40, negated=0)]
    wrong[0]["label"] = "positive"
    assert nlp.evaluate(examples_of(nlp, wrong))["sentiment_acc"] == close(21 / 40)
    assert nlp(TEXT).cats == before


def test_calibration_spares_classes_that_its_examples_lack(
    records, examples_of, quick_train
):
    nlp = quick_train(records(90, ("positive", "negative", "neutral"), 0))
    pipe = nlp.get_pipe("sentiment")
    before = copy.deepcopy(pipe.cfg)
    for examples in ([], examples_of(nlp, records(50, ["negative"]))):
        pipe.calibrate(examples)
        assert pipe.cfg == before
    pipe.calibrate(examples_of(nlp, records(200)))
    assert pipe.cfg["factor"] != before["factor"]
    assert pipe.cfg["offsets"][2] == before["offsets"][2]
    assert sum(pipe.cfg["offsets"]) == close(sum(before["offsets"]))


def test_scores_stop_growing_beyond_the_training_texts(nlp):
    short, long = nlp.pipe(" ".join(["The film was here ."] * n) for n in (20, 500))
    assert 0.01 < short.cats["positive"] < 0.99
    assert long.cats == pytest.approx(short.cats, abs=0.01)
    polarity = long.cats["positive"] - long.cats["negative"]
    assert long[:]._.polarity == pytest.approx(polarity, abs=1e-3)


def test_repeating_a_text_hardly_makes_it_surer(nlp):
    nlp.get_pipe("sentiment").cfg["longest"] = 1000
    once, often = nlp.pipe(
        "The meal was here . The show was fine .\n\n" * n for n in (1, 50)
    )
    assert often.cats == pytest.approx(once.cats, abs=0.02)
    assert often[:]._.polarity == close(2 * often.cats["positive"] - 1)


@pytest.mark.parametrize("third", [(), ("neutral",)])
def test_long_texts_do_not_drift_to_the_commoner_class(records, quick_train, third):
    nlp = quick_train(records(300, ("positive",) * 4 + ("negative", *third), 0))
    even = records(400, third or ("positive", "negative"), 0, seed=1)
    doc = nlp(" ".join(record["text"] for record in even))
    polarity = doc.cats["positive"] - doc.cats["negative"]
    assert abs(polarity) < 0.1
    assert doc[:]._.polarity == pytest.approx(polarity, abs=1e-3)
    praise = " ".join(record["text"] for record in records(400, ["positive"], 0))
    assert nlp(praise).cats["positive"] > 0.7


def test_batches_threads_and_a_full_cache_change_nothing(
    nlp, texts, all_values, monkeypatch
):
    expected = close(all_values(map(nlp, texts)))
    monkeypatch.setattr(sentiment_reader, "CACHED_WORDS", 10)
    assert all_values(nlp.pipe(texts, batch_size=3)) == expected
    with ThreadPoolExecutor(8) as pool:
        docs = list(pool.map(nlp, [nlp.make_doc(text) for text in texts]))
    assert all_values(docs) == expected


def test_the_vocabs_vectors_change_nothing(nlp, sentiment_folder, texts, all_values):
    other = spacy.load(sentiment_folder)
    for word in [*TEXT.split(), *texts[2].split()]:
        other.vocab.set_vector(word, numpy.ones(32, "float32"))
    assert all_values(other.pipe(texts)) == all_values(nlp.pipe(texts))


def test_predictions_follow_the_weights(nlp, records, examples_of):
    before = nlp(TEXT).cats
    nlp.update(examples_of(nlp, records(20)), sgd=Adam(0.1))
    assert nlp(TEXT).cats == copy.deepcopy(nlp)(TEXT).cats != before


def test_two_processes_under_spawn(nlp, texts, all_values, monkeypatch):
    monkeypatch.setattr("spacy.language.mp", multiprocessing.get_context("spawn"))
    docs = list(nlp.pipe(texts, n_process=2, batch_size=8))
    assert all_values(docs) == close(all_values(nlp.pipe(texts)))


def test_doc_bins(nlp, texts, all_values):
    docs = list(nlp.pipe(texts))
    docs[2][0]._.polarity = -0.5
    data = DocBin(docs=docs, store_user_data=True).to_bytes()
    loaded = DocBin().from_bytes(data).get_docs(spacy.blank("en").vocab)
    assert all_values(loaded) == all_values(docs)


def test_pickling_sourcing_and_memory_zones(nlp, texts, all_values):
    expected = close(all_values(nlp.pipe(texts[:8])))
    assert all_values(pickle.loads(pickle.dumps(nlp)).pipe(texts[:8])) == expected
    other = spacy.blank("en")
    other.add_pipe("sentiment", source=nlp)
    for _ in range(2):
        with other.memory_zone():
            assert all_values(other.pipe(texts[:8])) == expected


def test_saving_changes_nothing(records, examples_of, all_values, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("deepnl_sentiment", "sentiment")
    examples = examples_of(nlp, records(30, ("positive", "negative", "neutral")))
    for _ in range(2):  # the second time starts afresh
        optimizer = nlp.initialize(lambda: examples)
        nlp.update(examples, sgd=optimizer)
    nlp.to_disk(tmp_path)
    assert all_values([spacy.load(tmp_path)(TEXT)]) == all_values([nlp(TEXT)])

    path = tmp_path / "sentiment" / "cfg"
    saved = srsly.read_json(path)
    for change, message in (
        ({"format_version": 2}, "upgrade"),
        ({"labels": []}, "damaged"),
    ):
        srsly.write_json(path, saved | change)
        with pytest.raises(InputError, match=message):
            spacy.load(tmp_path)


def test_it_stays_on_the_cpu_after_require_gpu(gpu, records, quick_train):
    nlp = quick_train(records(60), gpu_id=0)
    assert nlp("The film was good .").cats["positive"] > 0.5


def test_an_untrained_component_says_what_to_do(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("deepnl_sentiment")
    nlp.to_disk(tmp_path)
    with pytest.raises(InputError, match=r"deepnl train sentiment .*source="):
        spacy.load(tmp_path)(TEXT)


def test_one_class_in_the_examples(examples_of):
    nlp = spacy.blank("en")
    nlp.add_pipe("deepnl_sentiment")
    with pytest.raises(InputError, match="only the class 'positive'"):
        nlp.initialize(lambda: examples_of(nlp, [{"text": "a", "label": "POSITIVE"}]))


@pytest.mark.parametrize(
    ("factory", "prefix"), [("textcat", ""), ("textcat_multilabel", "mood/")]
)
def test_it_trains_beside_a_textcat(records, examples_of, factory, prefix):
    fix_random_seed(0)
    nlp = spacy.blank("en")
    bag = {
        "@architectures": "spacy.TextCatBOW.v3",
        "exclusive_classes": factory == "textcat",
        "ngram_size": 1,
        "no_output_layer": False,
        "length": 1024,
    }
    nlp.add_pipe(factory, "topics", config={"model": bag})
    pipe = nlp.add_pipe("deepnl_sentiment", config={"prefix": prefix})
    nlp.config["initialize"]["components"]["topics"] = {"labels": ["food", "other"]}
    examples = examples_of(nlp, records(80, negated=0), prefix)
    for example in examples[:40]:
        if factory == "textcat":  # which allows a single 1 among all keys
            example.reference.cats = {}
        is_food = float("meal" in example.text)
        example.reference.cats.update(food=is_food, other=1 - is_food)
    nlp.initialize(lambda: examples)
    untrained = nlp.evaluate(examples)
    assert max(untrained["cats_macro_f"], untrained["sentiment_f"]) < 0.7
    optimizer = Adam(0.1)
    for _ in range(40):
        nlp.update(examples, sgd=optimizer)
    assert pipe.labels == ("positive", "negative")
    assert nlp.evaluate(examples[:40])["cats_macro_f"] == 1
    assert nlp.evaluate(examples)["sentiment_f"] == 1
    keys = {"food", "other", f"{prefix}positive", f"{prefix}negative"}
    assert nlp(TEXT).cats.keys() == keys

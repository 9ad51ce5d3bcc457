import copy
import gc
import multiprocessing
import pickle
import random
import tracemalloc
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from operator import add

import numpy as np
import pytest
import spacy
import srsly
from spacy.tokens import Doc, DocBin
from spacy.training import Example

from spacy_deepnl import InputError
from spacy_deepnl.models.contexts import Tokens
from spacy_deepnl.pipeline.sense_annotations import get_senses

MONEY, RIVER = "loan bank cash", "river bank boat"


@pytest.fixture(scope="module")
def texts():
    rng = random.Random(0)
    words = [*MONEY.split(), *RIVER.split(), "Bank", "zzz", "\n", "\n\n"]
    return [" ".join(rng.choices(words, k=k)) for k in [0, 1, 2, 5000, *range(3, 40)]]


def values(doc):
    return doc._.sense_vectors.tobytes(), [token._.sense for token in doc]


def test_a_word_has_a_sense_and_a_vector_for_each_context(nlp):
    money, river, again = (nlp(t)[1] for t in (MONEY, RIVER, "credit BANK deposit"))
    assert money._.sense == again._.sense != river._.sense
    assert {money._.sense, river._.sense} == {"bank#1", "bank#2"}
    a, b, c = (token._.sense_vector for token in (money, river, again))
    assert a @ a == pytest.approx(1)
    assert a[:12] @ b[:12] == pytest.approx(0.7)
    assert a @ c > a @ b + 0.1


def test_senses_are_described_by_their_nearest_words(nlp):
    pipe = nlp.get_pipe("senses")
    described = {row["sense"]: row for row in pipe.senses("Bank", k=3)}
    river = described[nlp(RIVER)[1]._.sense]
    assert set(river["words"]) < {"river", "water", "shore", "fish", "boat", "mud"}
    assert len(river["words"]) == 3
    assert river["share"] == pytest.approx(0.5, abs=0.15)
    assert [row["sense"] for row in pipe.senses("guitar")] == ["guitar#1"]
    assert pipe.senses("the") == pipe.senses("zzz") == []


def test_the_array_has_a_row_for_every_token(nlp):
    doc = nlp("river  zzz bank\n")
    assert doc._.sense_vectors.shape == (5, 24)
    assert np.array_equal(doc._.sense_vectors, [t._.sense_vector for t in doc])
    assert doc._.sense_vectors.any(axis=1).tolist() == [True, False, True, True, False]
    assert nlp.vocab.vectors.size == 0


def test_only_a_blank_line_ends_a_context(nlp):
    def bank(text):
        return nlp(text)[-1]._.sense_vector

    assert np.array_equal(bank("river \n boat   bank"), bank("river boat bank"))
    assert np.array_equal(bank("cash\r\n\r\nboat bank"), bank("boat bank"))
    assert not np.array_equal(bank("cash\nboat bank"), bank("boat bank"))


@pytest.mark.parametrize("text", ["", " \n\n", "zzz qqq"])
def test_a_text_with_no_known_word_is_zero(nlp, text):
    doc = nlp(text)
    assert np.array_equal(doc._.sense_vectors, np.zeros((len(doc), 24)))
    assert not any(token._.sense for token in doc)


def test_a_word_alone_has_its_most_frequent_sense(nlp):
    assert nlp("bank")[0]._.sense == "bank#1"


def test_batches_and_threads_change_nothing(nlp, saved, texts):
    expected = [values(nlp(text)) for text in texts]
    other = spacy.load(saved, config={"components.senses.threads": 3})
    assert list(map(values, other.pipe(texts))) == expected
    with ThreadPoolExecutor(4) as pool:
        docs = pool.map(nlp, list(map(nlp.make_doc, texts)))
        assert list(map(values, docs)) == expected
    assert list(nlp.pipe([])) == []


def test_two_processes_under_spawn(nlp, texts, monkeypatch):
    monkeypatch.setattr("spacy.language.mp", multiprocessing.get_context("spawn"))
    docs = nlp.pipe(texts, n_process=2, batch_size=16)
    assert list(map(values, docs)) == list(map(values, nlp.pipe(texts)))


def test_values_survive_a_docbin(nlp, texts):
    docs = list(nlp.pipe(texts))
    data = DocBin(store_user_data=True, docs=docs).to_bytes()
    loaded = DocBin().from_bytes(data).get_docs(spacy.blank("en").vocab)
    assert list(map(values, loaded)) == list(map(values, docs))


def test_memory_zones(nlp, saved, texts):
    expected = list(map(values, spacy.load(saved).pipe(texts)))
    for _ in range(2):
        with nlp.memory_zone():
            assert list(map(values, nlp.pipe(texts))) == expected


def test_no_token_gets_anothers_value(nlp):
    doc = nlp("bank river boat bank cash loan")
    before = doc._.sense_vectors
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[1:3])
    assert doc[1]._.sense_vector is doc[1]._.sense is doc._.sense_vectors is None
    assert np.array_equal(doc[2]._.sense_vector, before[3])
    assert nlp.make_doc("bank")[0]._.sense is None


def test_the_contexts_share_can_change_when_loading(nlp, saved):
    doc = spacy.load(saved, config={"components.senses.context_share": 1.0})(RIVER)
    assert not doc._.sense_vectors[:, :12].any()
    assert values(doc)[1] == values(nlp(RIVER))[1]
    with pytest.raises(ValueError, match="context_share is 0"):
        spacy.load(saved, config={"components.senses.context_share": 0.0})


def test_a_long_text(nlp):
    doc = nlp(Doc(nlp.vocab, RIVER.split() * 40_000))
    assert doc[-2]._.sense == nlp(RIVER)[1]._.sense


def sourced(nlp):
    other = spacy.blank("en")
    other.add_pipe("senses", source=nlp)
    return other


def through_bytes(nlp):
    return spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())


@pytest.mark.parametrize(
    "clone",
    [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x)), sourced, through_bytes],
)
def test_copies_keep_taught_senses(nlp, lessons, clone):
    nlp.get_pipe("senses").add_senses("bank", lessons)
    described = nlp.get_pipe("senses").senses("bank")
    other = clone(nlp)
    assert values(other(RIVER)) == values(nlp(RIVER))
    assert other.get_pipe("senses").senses("bank") == described


def test_taught_senses_replace_only_that_words(nlp, lessons):
    pipe = nlp.get_pipe("senses")
    others = {word: pipe.senses(word) for word in pipe.words if word != "bank"}
    pipe.add_senses("Bank", {"x": [MONEY], "y": [RIVER], "z": ["song bank"]})
    pipe.add_senses("bank", lessons)
    assert nlp("credit bank deposit")[1]._.sense == "finance"
    assert nlp("water Bank fish")[1]._.sense == "land"
    assert [row["sense"] for row in pipe.senses("bank")] == ["finance", "land"]
    assert others == {word: pipe.senses(word) for word in others}


def test_a_word_without_a_vector_can_be_taught_from_docs_and_tokens(nlp, caplog):
    examples = {"fish": [nlp("river bass"), " ", None], "tone": [nlp("bass drum")[0]]}
    nlp.get_pipe("senses").add_senses("bass", examples)
    assert [nlp(t)[0]._.sense for t in ("bass boat", "bass choir")] == ["fish", "tone"]
    assert "Skipped 2 blank" in caplog.text


@pytest.mark.parametrize(
    ("word", "second", "message"),
    [
        ("bank", {}, "two senses or more"),
        ("bank", {"b": RIVER}, "sense 'b': expected a list"),
        ("bank", {"b": []}, "sense 'b': no example"),
        ("bank", {"b": ["zzz bank"]}, "no example has a known word"),
        ("bank", {"b": [RIVER, "the banks"]}, "example 2: the word 'bank' is not"),
        ("bank", {"b": ["river <b></b>"]}, "nothing inside"),
        ("bank", {"b": ["<b>river</b> bank"]}, "remove that mark"),
        ("bank", {"b": ["<b>boat</b> bank"]}, "remove that mark"),
        ("bank", {"b": [3]}, "found 3, expected a text"),
        ("bank", {2: [RIVER]}, "a string as the sense's name"),
        ("river bank", {"b": [RIVER]}, "expected one token"),
    ],
)
def test_bad_lessons_are_refused_and_change_nothing(nlp, word, second, message):
    before = values(nlp(RIVER))
    with pytest.raises(InputError, match=message):
        nlp.get_pipe("senses").add_senses(word, {"a": [MONEY], **second})
    assert values(nlp(RIVER)) == before


def test_an_untrained_component_says_what_to_do(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("deepnl_senses")
    nlp.to_disk(tmp_path)
    with pytest.raises(ValueError, match="deepnl vectors CORPUS --method senses"):
        spacy.load(tmp_path)(RIVER)


def test_a_damaged_or_newer_component_is_refused(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    model = tmp_path / "senses" / "model"
    model.write_bytes(model.read_bytes()[:-100])
    with pytest.raises(InputError, match="damaged"):
        spacy.load(tmp_path)
    srsly.write_json(tmp_path / "senses" / "cfg", {"format_version": 2})
    with pytest.raises(InputError, match="format 2"):
        spacy.load(tmp_path)


def test_marked_forms_get_the_senses_unless_they_have_their_own(nlp, lessons):
    pipe = nlp.get_pipe("senses")
    pipe.add_senses("bank", {**lessons, "tune": ["<b>guitar</b> song"]})
    assert [t._.sense for t in nlp("mud Banks")] == ["mud#1", "land"]
    assert nlp("guitar")[0]._.sense == "guitar#1"
    pipe.add_senses("bank", {"a": [MONEY], "b": [RIVER]})
    assert nlp("mud banks")[1]._.sense == "b"
    pipe.add_senses("banks", {"x": ["cash banks"], "y": ["river banks"]})
    pipe.add_senses("bank", lessons)
    assert nlp("mud banks")[1]._.sense == "y"


def test_a_sense_with_few_examples_is_not_drowned(nlp):
    senses = {"money": [MONEY] * 20, "river": [RIVER]}
    nlp.get_pipe("senses").add_senses("bank", senses)
    assert nlp("cash river water bank")[-1]._.sense == "river"
    assert nlp("cash loan water bank")[-1]._.sense == "money"


def test_spans_are_sentences(nlp):
    pipe, doc = nlp.get_pipe("senses"), nlp(f"{MONEY}\n\n{RIVER}")
    pipe.add_senses("bank", {"a": [doc[:3]], "b": [doc[4:]]})
    assert [nlp(text)[1]._.sense for text in (MONEY, RIVER)] == ["a", "b"]
    with pytest.raises(InputError, match="expected a list"):
        pipe.add_senses("bank", {"a": doc[:3], "b": doc[4:]})


def test_a_kept_doc_holds_only_its_own_values(nlp):
    docs = [nlp.make_doc(" ".join([RIVER] * 10)) for _ in range(101)]
    nlp(docs.pop())
    tracemalloc.start()
    (kept,) = deque(nlp.pipe(docs.pop() for _ in range(100)), maxlen=1)
    gc.collect()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 10 * kept._.sense_vectors.nbytes


def test_stored_vectors_are_the_encoders(nlp, texts):
    encoder = nlp.get_pipe("senses").tables.encoder
    for doc in nlp.pipe(texts):
        exact = encoder.encode(Tokens.read([doc]), 0.3)[:-1]
        np.testing.assert_allclose(doc._.sense_vectors, exact, atol=2e-5)


def test_values_follow_their_tokens_when_docs_are_cut_and_joined(nlp):
    doc, other = nlp(f"{MONEY} {RIVER}"), nlp("guitar song")
    for start, stop in ((0, 2), (2, 2), (3, 6)):
        part = doc[start:stop].as_doc(copy_user_data=True)
        assert np.array_equal(part._.sense_vectors, doc._.sense_vectors[start:stop])
        assert values(part)[1] == get_senses(part) == values(doc)[1][start:stop]
    joined = Doc.from_docs([other, part])
    assert values(joined) == tuple(map(add, values(other), values(part), strict=True))
    assert Doc.from_docs([other, nlp.make_doc("bank")])._.sense_vectors is None
    unseen = Doc.from_docs([nlp.make_doc("guitar"), other])[:1]
    assert unseen.as_doc(copy_user_data=True)._.sense_vectors is None
    assert values(nlp(joined)) == values(nlp(joined.text))
    assert len(joined.user_data) == 1


@pytest.mark.parametrize("text", [f"{RIVER} zzz\n", "bank", ""])
def test_a_doc_that_the_first_release_stored(nlp, text):
    doc, old = nlp(text), nlp.make_doc(text)
    stored = doc.to_array(["IDX", "ORTH"]), doc._.sense_vectors, values(doc)[1]
    old.user_data["._.", "sense_data", 0, None] = stored
    old = Doc(nlp.vocab).from_bytes(old.to_bytes())
    np.testing.assert_allclose(old._.sense_vectors, stored[1], atol=2e-5)
    assert get_senses(old) == stored[2]


@pytest.mark.parametrize("names_corpus", [False, True])
def test_initializing_again_loses_nothing(nlp, lessons, corpus, names_corpus):
    if names_corpus:
        nlp.get_pipe("senses").add_senses("bank", lessons)
        nlp.config["initialize"]["components"]["senses"] = {"corpus": str(corpus)}
    before = values(nlp(RIVER))
    nlp.initialize(lambda: [Example.from_dict(nlp.make_doc(MONEY), {})] * 20)
    assert values(nlp(RIVER)) == before


@pytest.mark.parametrize(("epochs", "cause"), [(0, "will not do"), (-1, "only 100")])
def test_initializing_asks_for_a_corpus(epochs, cause):
    nlp = spacy.blank("en")
    nlp.add_pipe("deepnl_senses")
    nlp.config["training"]["max_epochs"] = epochs
    with pytest.raises(InputError, match=f"names no corpus.*{cause}"):
        nlp.initialize()

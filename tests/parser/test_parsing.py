import copy
import multiprocessing
import pickle
import random
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy import displacy
from spacy.matcher import DependencyMatcher
from spacy.tokens import Doc, DocBin, Span

from spacy_deepnl import InputError
from spacy_deepnl.corpus.trees import find_cycle

TEXT = "The cats saw the dogs in Rome . The birds found the books today with letters ."
HEADS = [1, 2, 2, 4, 2, 6, 2, 2, 9, 10, 10, 12, 10, 10, 15, 12, 10]


@pytest.fixture(scope="module")
def texts():
    rng = random.Random(0)
    words = [*TEXT.split(), "Zork", "\n", "\n\n"]
    return [" ".join(rng.choices(words, k=k)) for k in [0, 1, 2, 3000, *range(3, 50)]]


def assert_trees(doc):
    """Each sentence has one root, which all its tokens lead to."""
    offsets = doc.to_array("HEAD").astype("int64")
    assert find_cycle(offsets.tolist()) is None
    assert doc.to_array("DEP").all()
    assert ((offsets == 0) == (doc.to_array("DEP") == doc.vocab.strings["ROOT"])).all()
    sentences = (doc.to_array("SENT_START") == 1).cumsum()
    assert (sentences[numpy.arange(len(doc)) + offsets] == sentences).all()
    assert sentences[offsets == 0].tolist() == sorted(set(sentences.tolist()))


def test_sentences_and_crossing_arcs(nlp):
    doc = nlp(TEXT)
    assert [token.head.i for token in doc] == HEADS
    assert [t.dep_ for t in doc[:5]] == ["det", "nsubj", "ROOT", "det", "obj"]
    assert [sentence.start for sentence in doc.sents] == [0, 8]


def test_spacys_tools_read_the_tree(nlp):
    doc = nlp(TEXT)
    matcher = DependencyMatcher(nlp.vocab)
    verb = {"RIGHT_ID": "verb", "RIGHT_ATTRS": {"POS": "VERB"}}
    thing = {"LEFT_ID": "verb", "REL_OP": ">", "RIGHT_ID": "it"}
    matcher.add("object", [[verb, {**thing, "RIGHT_ATTRS": {"DEP": "obj"}}]])
    assert [tokens for _, tokens in matcher(doc)] == [[2, 4], [10, 12]]
    assert ">nmod</textPath>" in displacy.render(doc, jupyter=False)


def test_noun_chunks_survive_saving_and_sourcing(nlp, parser_folder):
    expected = ["The cats", "the dogs", "Rome", "The birds", "the books", "letters"]
    blank = spacy.blank("en")
    blank.add_pipe("parser", source=nlp)
    data = DocBin(docs=[nlp(TEXT)]).to_bytes()
    (loaded,) = DocBin().from_bytes(data).get_docs(spacy.load(parser_folder).vocab)
    for doc in (nlp(TEXT), blank(TEXT), loaded):
        assert [chunk.text for chunk in doc.noun_chunks] == expected


def test_another_parsers_trees_are_replaced_within_its_sentences(nlp):
    other = spacy.blank("en")
    other.add_pipe("parser", source=nlp)
    heads, deps = [0] * 8 + [8] * 9, ["ROOT", *["dobj"] * 7, "ROOT", *["pobj"] * 8]
    doc = other(Doc(other.vocab, TEXT.split(), heads=heads, deps=deps))
    assert [token.head.i for token in doc] == HEADS
    assert [token.text for token in doc[2].children] == ["cats", "dogs", "Rome", "."]
    assert len(list(doc.noun_chunks)) == 6


@pytest.mark.parametrize(
    ("arcs", "chunks"),
    [
        (
            "Ada/PROPN/3/nmod:poss Byron/PROPN/0/flat 's/PART/0/case cat/NOUN/4/nsubj "
            "met/VERB/4/ROOT Alan/PROPN/4/obj Turing/PROPN/5/flat and/CCONJ/9/cc "
            "tax/NOUN/9/compound men/NOUN/5/conj",
            ["Ada Byron 's cat", "Alan Turing", "tax men"],
        ),
        (
            "She/PRON/3/nsubj is/AUX/3/cop a/DET/3/det poet/NOUN/3/ROOT",
            ["She", "a poet"],
        ),
        (  # white space, written _, neither starts a chunk nor cuts a name short
            "_/SPACE/1/dep The/DET/2/det cat/NOUN/3/nsubj met/VERB/3/ROOT "
            "Alan/PROPN/3/obj _/SPACE/4/dep Turing/PROPN/4/flat _/SPACE/6/dep",
            ["The cat", "Alan \n Turing"],
        ),
        (  # spaCy's own labels, which keep its own rules
            "See/VERB/0/ROOT it/PRON/0/dobj today/NOUN/0/npadvmod",
            ["it"],
        ),
    ],
)
def test_noun_chunk_rules(nlp, arcs, chunks):
    words, pos, heads, deps = zip(*(a.split("/") for a in arcs.split()), strict=True)
    words = [word.replace("_", "\n") for word in words]
    doc = Doc(nlp.vocab, words, pos=pos, heads=list(map(int, heads)), deps=deps)
    assert [chunk.text for chunk in doc.noun_chunks] == chunks


def test_parts_of_speech_are_only_filled_in(nlp, parser_folder):
    assert [t.pos_ for t in nlp("The cats\nsaw")] == ["DET", "NOUN", "SPACE", "VERB"]
    tagged = Doc(nlp.vocab, ["The", "cats"], pos=["X", ""])
    assert [t.pos_ for t in nlp(tagged)] == ["X", ""]
    plain = spacy.load(parser_folder, config={"components.parser.fill_pos": False})
    assert not plain(TEXT).has_annotation("POS")


def test_white_space_changes_no_arc_between_words(nlp):
    doc = nlp("\n " + TEXT.replace(" the ", "\nthe  ").replace(". ", ".\n\n") + "\n")
    words = [token for token in doc if not token.is_space]
    assert [words.index(token.head) for token in words] == HEADS
    assert [sentence.text.split()[1] for sentence in doc.sents] == ["cats", "birds"]


def test_a_blank_line_ends_a_sentence_unless_the_doc_says_not(nlp):
    assert len(list(nlp("The cats saw\n\nthe dogs .").sents)) == 2
    doc = nlp.make_doc("The cats saw\n\nthe dogs .")
    doc[4].is_sent_start = False
    assert nlp(doc)[5].head.text == "saw"


@pytest.fixture(scope="module")
def erratic(parser_folder):
    """With random weights, which make every kind of move."""
    nlp = spacy.load(parser_folder)
    moves, rng = nlp.get_pipe("parser").model.layers[-1], numpy.random.default_rng(0)
    shape = moves.get_param("output").shape
    moves.set_param("output", rng.normal(size=shape).astype("float32"))
    return nlp


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.lists(
        st.tuples(
            st.sampled_from([*TEXT.split()[:8], "\n", "\n\n"]),
            st.sampled_from([None, None, None, True, False]),
        ),
        min_size=1,
        max_size=40,
    )
)
def test_any_text_gives_trees_within_the_starts_that_are_set(erratic, tokens):
    words, starts = map(list, zip(*tokens, strict=True))
    doc = erratic(Doc(erratic.vocab, words, sent_starts=list(starts)))
    assert_trees(doc)
    for token, start in zip(doc[1:], starts[1:], strict=True):
        assert start in (None, token.is_sent_start)


@pytest.mark.parametrize(("output", "bias"), [(2, 1e9), (1, 1e9), (..., numpy.nan)])
def test_endless_swaps_or_shifts_or_broken_weights_still_give_trees(nlp, output, bias):
    moves = nlp.get_pipe("parser").model.layers[-1]
    biases = moves.get_param("bias").copy()
    biases[0], biases[output] = -1e9, bias
    moves.set_param("bias", biases)
    assert_trees(nlp(Doc(nlp.vocab, TEXT.split() * 2000)))


def test_a_long_text_without_punctuation_takes_linear_memory(nlp):
    peaks = []
    for size in (10_000, 100_000):
        doc = Doc(nlp.vocab, TEXT.split()[:5] * (size // 5))
        nlp(TEXT)
        tracemalloc.start()
        nlp(doc)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert_trees(doc)
    assert peaks[1] < 11 * peaks[0]


@pytest.mark.parametrize(
    "setting", [{}, {"threads": 3}, {"cache_megabytes": 0.0}], ids=str
)
def test_batches_threads_and_cache_size_change_nothing(
    nlp, parser_folder, texts, tree, setting
):
    other = spacy.load(parser_folder, config={"components": {"parser": setting}})
    assert list(map(tree, other.pipe(texts))) == [tree(nlp(text)) for text in texts]


def test_calls_from_many_threads(nlp, texts, tree):
    with ThreadPoolExecutor(4) as pool:
        docs = list(pool.map(nlp, [nlp.make_doc(text) for text in texts]))
    assert list(map(tree, docs)) == [tree(nlp(text)) for text in texts]


def test_two_processes_under_spawn(nlp, tree, monkeypatch):
    monkeypatch.setattr("spacy.language.mp", multiprocessing.get_context("spawn"))
    for doc in nlp.pipe([TEXT] * 2, n_process=2, batch_size=1):
        assert tree(doc) == tree(nlp(TEXT))
        assert len(list(doc.noun_chunks)) == 6


def test_copies_and_memory_zones(nlp, tree):
    with nlp.memory_zone():
        expected = tree(nlp(TEXT))
    for other in (nlp, copy.deepcopy(nlp), pickle.loads(pickle.dumps(nlp))):
        assert tree(other(TEXT)) == expected


def test_texts_without_words(nlp, tree):
    assert list(map(tree, nlp.pipe(["", " \n"]))) == [[], [(0, "ROOT", True)]]
    assert tree(nlp("")) == []


def test_an_untrained_parser_says_what_to_do(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("deepnl_parser")
    nlp.to_disk(tmp_path)
    with pytest.raises(InputError, match="deepnl train parser"):
        spacy.load(tmp_path)(TEXT)


@pytest.mark.parametrize(
    "change", [{"depth": 7}, {"hidden_width": 32}, {"distances": []}], ids=str
)
def test_a_config_that_does_not_match_the_weights_is_refused(parser_folder, change):
    with pytest.raises(InputError, match="does not match its config"):
        spacy.load(parser_folder, config={"components": {"parser": {"model": change}}})


@pytest.mark.parametrize(("start", "is_split"), [(6, False), (8, True)])
def test_no_sentence_starts_inside_an_entity(nlp, start, is_split):
    doc = nlp.make_doc(TEXT)
    doc.ents = [Span(doc, start, 10, "NAME")]
    assert_trees(nlp(doc))
    assert doc[8].is_sent_start == is_split
    assert [e.start for sentence in doc.sents for e in sentence.ents] == [start]

"""The explorers of a typed text, through their traits."""

from itertools import pairwise

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.language import Language

from spacy_deepnl.render.text import in_context
from spacy_deepnl.widgets import AnnotationExplorer, SenseExplorer, SentimentExplorer
from spacy_deepnl.widgets.pages import PAGE_BYTES, page_bounds

SENTENCE = "Maria Jones moved to Chicago. "


@Language.component("chain_parser")
def chain_parser(doc):
    """Each word hangs from the one before, until a full stop."""
    for token in doc:
        is_first = not token.i or doc[token.i - 1].text == "."
        token.head = token if is_first else doc[token.i - 1]
        token.dep_, token.tag_ = "ROOT" if is_first else "<u>", "<i>"
    return doc


@pytest.fixture(scope="module")
def starter():
    return spacy.load("spacy_deepnl")


def test_it_shows_what_the_pipeline_finds(starter):
    explorer = AnnotationExplorer(starter, SENTENCE)
    doc = starter(SENTENCE)
    assert explorer.doc.to_json() == doc.to_json()
    assert [row["tag"] for row in explorer.table()] == [token.tag_ for token in doc]
    assert [entity["text"] for entity in explorer.entities] == [
        "Maria Jones",
        "Chicago",
    ]
    low, high = sorted(explorer.entities, key=lambda entity: entity["confidence"])
    explorer.min_confidence = (low["confidence"] + high["confidence"]) / 2
    assert explorer.entities == [high]


def test_alternatives_are_the_probabilities_behind_the_labels(starter):
    explorer = AnnotationExplorer(starter, "She  flew to Chicago")
    explorer.token = 4
    by_name = {}
    for row in explorer.alternatives:
        by_name.setdefault(row["component"], {})[row["label"]] = row["probability"]
    best = {name: next(iter(chances)) for name, chances in by_name.items()}
    token = explorer.doc[4]
    assert best["tagger"] == token.tag_ == "NNP"
    assert best["ner"] == token.ent_type_ == "LOC"
    assert sum(by_name["ner"].values()) == pytest.approx(1, abs=0.01)
    # The word is in a LOC whenever it is a LOC by itself.
    assert 0 <= by_name["ner"]["LOC"] - explorer.doc.ents[0]._.confidence < 0.1


def test_spacys_own_tagger_has_alternatives_too():
    nlp = spacy.blank("en")
    tagger = nlp.add_pipe("tagger")
    for label in "AB":
        tagger.add_label(label)
    nlp.initialize()
    explorer = AnnotationExplorer(nlp, "one two")
    explorer.token = 1
    assert explorer.alternatives[0]["label"] == explorer.doc[1].tag_
    assert sum(row["probability"] for row in explorer.alternatives) == pytest.approx(1)


def test_the_tree_is_of_the_chosen_sentence():
    nlp = spacy.blank("en")
    nlp.add_pipe("chain_parser")
    explorer = AnnotationExplorer(nlp, "One <b> two . Three four .")

    def tree():
        return explorer.to_html().partition("<svg")[2]

    assert ">One<" in tree()
    assert ">Three<" not in tree()
    assert all(f"&lt;{name}&gt;" in tree() for name in "ui")
    explorer.token = 7
    assert ">Three<" in tree()
    assert "No component gives probabilities" in explorer.to_html()
    explorer.text = "a " * 200
    assert "This sentence has 200 words" in explorer.to_html()


def test_the_page_follows_the_edit(starter):
    explorer = AnnotationExplorer(starter, SENTENCE * 200)
    assert explorer.page == 0
    explorer.text += "She flew to Paris."
    last = explorer.entities[-1]
    assert explorer.page == 5
    assert explorer.text[last["start"] : last["end"]] == "Paris"
    rows = explorer.table()
    assert len(rows) == 200 * 6 + 5
    assert all(explorer.text[row["start"] : row["end"]] == row["text"] for row in rows)
    explorer.page = 99
    assert explorer.page == 5


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["a" * 90, " ", "\n\n", ". ", "我们" * 40, "。", "😀"]))
)
def test_pages_cover_the_text_in_short_pieces(parts):
    text = "".join(parts) * 5
    pages = [text[start:end] for start, end in pairwise(page_bounds(text))]
    assert "".join(pages) == text
    assert all(len(page.encode()) <= PAGE_BYTES for page in pages)
    assert all(len(page.encode()) > PAGE_BYTES / 9 for page in pages[:-1])


def test_sentiment_scores_the_whole_of_a_long_text(starter):
    text = "A lovely film. " * 100 + "It was awful. " * 300
    explorer, doc = SentimentExplorer(starter, text), starter(text)
    assert explorer.scores == pytest.approx(doc.cats)
    assert explorer.table()[-2]["polarity"] == pytest.approx(
        doc[-2]._.polarity, abs=1e-3
    )
    assert "awful" not in explorer.to_html()
    explorer.page = 3
    assert "awful" in explorer.to_html()


def test_sentiment_sees_the_sentences_that_the_pipeline_finds(starter):
    nlp = spacy.blank("en", vocab=starter.vocab)
    nlp.add_pipe("sentencizer")
    nlp.add_pipe("sentiment", source=starter)
    text = "A lovely film. It was awful. Good"
    assert nlp(text).cats != nlp(text, disable=["sentencizer"]).cats
    assert SentimentExplorer(nlp, text).scores == pytest.approx(nlp(text).cats)


@pytest.mark.parametrize("kind", [AnnotationExplorer, SentimentExplorer])
def test_an_empty_text_clears_the_result(kind, starter):
    explorer = kind(starter, SENTENCE)
    explorer.text = " \n"
    assert (explorer.message, explorer.doc) == ("Type or paste a text above.", None)
    assert "Chicago" not in explorer.to_html()
    explorer.text = "half an emoji \ud83d <script>"
    assert explorer.message == ""
    assert "<script" not in explorer.to_html()


@pytest.mark.parametrize(
    ("text", "start", "shown"),
    [
        ("abcdef ghij klmn X opqr stuv wxyzab", 17, "…ghij klmn X opqr stuv…"),
        ("铁" * 20 + "X" + "塔" * 20, 20, f"…{'铁' * 12}X{'塔' * 12}…"),
    ],
)
def test_an_example_is_cut_between_words_if_it_has_spaces(text, start, shown):
    mark = {"start": start, "end": start + 1, "label": ""}
    assert in_context(text, mark, 12).striptags() == shown


def test_senses_are_those_of_the_pipeline(pipelines):
    nlp = spacy.load(pipelines / "senses")
    explorer = SenseExplorer(nlp, "Bank", "a loan from the bank", "BANK of a river")
    first, second = nlp(explorer.first)[-1], nlp(explorer.second)[0]
    assert [row["sense"] for row in explorer.table()] == [first._.sense, second._.sense]
    assert first._.sense != second._.sense
    cosine = first._.sense_vector @ second._.sense_vector
    assert explorer.similarity == pytest.approx(cosine)
    explorer.second = ""
    assert explorer.similarity is None
    explorer.word = "<script>"
    assert "has no senses" in explorer.message
    assert "&lt;script&gt;" in explorer.to_html()
    assert "<script" not in explorer.to_html()


@pytest.mark.parametrize("lang", ["en", "es"])
def test_an_edited_text_has_the_tokenizers_own_tokens(lang, starter):
    nlp = spacy.blank(lang)
    nlp.add_pipe("sentiment", source=starter)
    explorer = SentimentExplorer(nlp)
    text = (
        " Don't go!  Why? Los EE. UU. son grandes. \n\nMr. Lee left.\n 好。 Yes. Yes. "
    )
    for length in range(2, len(text) + 1):
        explorer.text = text[:length]
        assert explorer.doc.to_json() == nlp(text[:length]).to_json()

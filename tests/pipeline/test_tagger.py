import pytest
import spacy
from spacy.tokens import Doc
from spacy.training import Example


def test_tags_and_scores(trained, read_examples):
    doc = trained("Grace Hopper visited Oslo .")
    assert [t.tag_ for t in doc] == ["NNP", "NNP", "VBD", "NNP", "."]
    assert [t.pos_ for t in doc] == ["PROPN", "PROPN", "VERB", "PROPN", "PUNCT"]
    scores = trained.evaluate(read_examples(trained))
    assert (scores["tag_acc"], scores["pos_acc"], scores["ents_f"]) == (1, 1, 1)


def test_white_space_is_tagged_as_in_spacy(trained):
    doc = trained("\nAda  left")
    assert [(t.tag_, t.pos_) for t in doc if t.is_space] == [("_SP", "SPACE")] * 2


@pytest.mark.parametrize(("overwrite", "first"), [(True, "NNP"), (False, "MINE")])
def test_overwrite_can_be_chosen_when_loading(trained_folder, overwrite, first):
    nlp = spacy.load(trained_folder, config={"components.tagger.overwrite": overwrite})
    doc = nlp(Doc(nlp.vocab, words=["Ada", "left"], tags=["MINE", ""]))
    assert [token.tag_ for token in doc] == [first, "VBD"]


def test_pos_takes_only_universal_tags():
    tagger = spacy.blank("en").add_pipe("deepnl_tagger", config={"attr": "pos"})
    with pytest.raises(ValueError, match='use attr = "tag"'):
        tagger.add_label("NNP")


def test_missing_and_misaligned_tags_are_unknown(fit, caplog):
    nlp = spacy.blank("en")
    tagger = nlp.add_pipe("deepnl_tagger")

    def example(words, gold_words, tags):
        gold = Doc(nlp.vocab, words=gold_words, tags=tags)
        return Example(Doc(nlp.vocab, words=words), gold)

    known = example(["a", "\n", "b"], ["a", "b"], ["A", "B"])
    unknown = [example(["a"], ["a"], [""]), example(["ab"], ["a", "b"], ["A", "B"])]
    fit(nlp, [known, *unknown])
    assert tagger.labels == ("A", "B")
    assert "2 of 4 training tokens" in caplog.text
    assert [token.tag_ for token in nlp("a b")] == ["A", "B"]
    assert nlp.update(unknown)["deepnl_tagger"] == 0

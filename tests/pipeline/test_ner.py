import random

import pytest
import spacy
from spacy.tokens import Doc, DocBin, Span
from spacy.training import Example

TEXT = "Grace Hopper visited New York ."


def entities(doc):
    return [(entity.text, entity.label_) for entity in doc.ents]


def test_entities_have_confidences(trained):
    doc = trained(TEXT)
    assert entities(doc) == [("Grace Hopper", "PER"), ("New York", "LOC")]
    assert "".join(token.ent_iob_ for token in doc) == "BIOBIO"
    assert all(0.9 < entity._.confidence <= 1 for entity in doc.ents)
    assert doc[2:3]._.confidence is None


def test_confidence_is_the_share_of_the_gold(fit):
    nlp = spacy.blank("en")
    nlp.add_pipe("deepnl_ner")
    examples = [
        Example.from_dict(nlp.make_doc("Jordan"), {"entities": [f"U-{label}"]})
        for label in ["PER", "PER", "PER", "LOC"] * 8
    ]
    with nlp.use_params(fit(nlp, examples, steps=80).averages):
        (entity,) = nlp("Jordan").ents
    assert (entity.label_, entity._.confidence) == ("PER", pytest.approx(0.75, abs=0.1))


def test_white_space_changes_nothing_and_is_never_an_edge(trained):
    plain, spaced = trained(TEXT), trained("\n Grace\nHopper \n visited  New  York\n.")
    assert entities(spaced) == [("Grace\nHopper", "PER"), ("New  York", "LOC")]
    assert [e._.confidence for e in spaced.ents] == [e._.confidence for e in plain.ents]


@pytest.mark.parametrize("gap", ["\n\n", " \r\n \r\n"])
def test_no_entity_crosses_a_blank_line(trained, gap):
    doc = trained(f"Grace{gap}Hopper visited New York .")
    assert ("New York", "LOC") in entities(doc)
    assert not any("\n" in entity.text for entity in doc.ents)


def test_earlier_entities_are_kept_whole(trained):
    doc = trained.make_doc(TEXT)
    doc.ents = [Span(doc, 1, 3, "MINE", kb_id="Q1")]
    mine, place = [e for e in trained(doc).ents if e.start > 0]
    assert (mine.text, mine.label_, mine.kb_id_) == ("Hopper visited", "MINE", "Q1")
    assert mine._.confidence is None
    assert place.text == "New York"


def test_any_earlier_spans_and_sentences_are_respected(trained):
    rng = random.Random(0)
    for _ in range(200):
        words = rng.choices([*TEXT.split(), "\n"], k=10)
        starts = [True, *rng.choices([True, False], [1, 4], k=9)]
        doc = Doc(trained.vocab, words=words, sent_starts=starts)
        a, b, c = sorted(rng.sample(range(10), 3))
        doc.set_ents([Span(doc, a, b, "MINE")], blocked=[doc[c : c + 1]])
        new = [e for e in trained(doc).ents if e.label_ != "MINE"]
        assert [(e.start, e.end) for e in doc.ents if e.label_ == "MINE"] == [(a, b)]
        assert doc[c].ent_type == 0
        for entity in new:
            assert entity.text == entity.text.strip()
            assert not any(token.is_sent_start for token in entity[1:])


def test_running_twice_changes_nothing(trained, annotations):
    doc = trained(TEXT)
    before = annotations(doc)
    assert annotations(trained(doc)) == before


def test_confidences_survive_copies_and_merges(trained):
    doc = trained(TEXT)
    expected = [entity._.confidence for entity in doc.ents]

    def confidences(doc):
        return [entity._.confidence for entity in doc.ents]

    saved = DocBin(store_user_data=True, docs=[doc]).to_bytes()
    assert (
        confidences(
            next(DocBin(store_user_data=True).from_bytes(saved).get_docs(doc.vocab))
        )
        == expected
    )
    assert confidences(Doc(doc.vocab).from_bytes(doc.to_bytes())) == expected
    as_json = doc.to_json(underscore=["confidence"])
    assert confidences(Doc(doc.vocab).from_json(as_json)) == expected
    assert confidences(Doc.from_docs([doc, doc])) == expected * 2
    assert confidences(doc[2:].as_doc(copy_user_data=True)) == expected[1:]
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:2])
    assert confidences(doc) == expected


def test_a_relabelled_entity_loses_its_confidence(trained):
    doc = trained(TEXT)
    doc.ents = [Span(doc, 0, 2, "SHIP")]
    assert doc.ents[0]._.confidence is None


def test_the_extension_is_registered_again_at_each_call(trained, trained_folder):
    spacy.load(trained_folder)
    Span.remove_extension("confidence")
    assert trained(TEXT).ents[0]._.confidence > 0.9


def test_misaligned_entities_are_unknown_rather_than_outside(trained):
    ner = trained.get_pipe("ner")
    gold = Doc(trained.vocab, words=["Ada", "Ro", "me"], ents=["B-LOC", "I-LOC", "O"])
    example = Example(Doc(trained.vocab, words=["Ada", "Rome"]), gold)
    assert ner.update([example]) == {"ner": 0}


def test_only_the_evaluation_after_training_calibrates(trained, read_examples):
    def dev(labels):
        return [
            Example.from_dict(trained.make_doc("Ada left"), {"entities": [label, "O"]})
            for label in labels
        ]

    def confidence():
        (entity,) = trained("Ada left").ents
        assert entity.label_ == "PER"
        return entity._.confidence

    noisy = dev(["U-PER"] * 9 + ["U-LOC"] + [None] * 20)
    trained.evaluate(noisy)
    assert confidence() > 0.99
    trained.update(read_examples(trained))
    trained.evaluate(noisy)
    calibrated = confidence()
    assert calibrated == pytest.approx(0.9, abs=0.05)
    trained.evaluate(dev(["U-PER"]))
    trained.from_bytes(trained.to_bytes())
    assert confidence() == calibrated
    trained.get_pipe("ner").calibrate(dev(["U-PER"]))
    assert confidence() > 0.99

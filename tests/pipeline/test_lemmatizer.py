import pickle
from importlib.resources import files

import pytest
import spacy
from spacy.cli.train import train as spacy_train
from spacy.tokens import Doc
from spacy.training import Example

from spacy_deepnl import InputError

USES = """walked VBD walk, Jumped VBD jump, talked VBD talk, played VBD play,
    wanted VBD want, carried VBD carry, married VBD marry, went VBD go, saw VBD see,
    saw NN saw, teh DT the, Rome NNP Rome, Ada NNP Ada, I PRP I, We PRP we, He PRP he"""
ROWS = [use.split() for use in USES.split(",")]


def trained(**config):
    nlp = spacy.blank("en")
    nlp.add_pipe("deepnl_lemmatizer", config=config)
    words, tags, lemmas = map(list, zip(*ROWS, strict=True))
    gold = Doc(nlp.vocab, words=words, tags=tags, lemmas=lemmas)
    nlp.initialize(lambda: [Example(nlp.make_doc(gold.text), gold)])
    return nlp


def lemma(nlp, word, tag, **given):
    return nlp(Doc(nlp.vocab, words=[word], tags=[tag], **given))[0].lemma_


@pytest.mark.parametrize(
    ("word", "tag", "expected"),
    [
        ("Kicked", "VBD", "kick"),
        ("hurried", "VBD", "hurry"),
        ("WENT", "VBD", "go"),
        ("spent", "VBD", "spent"),  # one irregular word makes no rule
        ("saw", "VBD", "see"),
        ("saw", "NN", "saw"),
        ("McKay", "NNP", "McKay"),
        ("I", "PRP", "I"),
        ("She", "PRP", "she"),
        ("ed", "VBD", "ed"),
        ("Walked", "UNSEEN", "Walked"),
        ("\n", "_SP", "\n"),
    ],
)
def test_lemmas_follow_endings_and_tags(word, tag, expected):
    assert lemma(trained(), word, tag) == expected


@pytest.mark.parametrize(("overwrite", "expected"), [(False, "mine"), (True, "go")])
def test_given_lemmas(overwrite, expected):
    nlp = trained(overwrite=overwrite)
    assert lemma(nlp, "went", "VBD", lemmas=["mine"]) == expected


def test_it_survives_saving_and_memory_zones(tmp_path):
    trained().to_disk(tmp_path)
    for nlp in (spacy.load(tmp_path), pickle.loads(pickle.dumps(trained()))):
        for _ in range(2):
            with nlp.memory_zone():
                assert lemma(nlp, "Zorked", "VBD") == "zork"


def test_it_names_what_it_lacks():
    with pytest.warns(UserWarning, match="put a tagger before it"):
        assert not trained()("She walked").has_annotation("LEMMA")
    nlp = spacy.blank("en")
    nlp.add_pipe("deepnl_lemmatizer")
    with pytest.raises(InputError, match="not trained"):
        nlp("She walked")
    with pytest.raises(InputError, match="no lemmas"):
        nlp.initialize()


def test_spacy_train_builds_it(tmp_path):
    gold = tmp_path / "gold.conllu"
    lines = (
        f"1\t{word}\t{base}\t_\t{tag}\t_\t_\t_\t_\t_\n\n" for word, tag, base in ROWS
    )
    gold.write_text("".join(lines))
    paths = {"paths.train": str(gold), "paths.dev": str(gold)}
    config = files("spacy_deepnl.components") / "lemmatizer" / "config.cfg"
    spacy_train(config, tmp_path, overrides={**paths, "training.max_steps": 60})
    assert spacy.load(tmp_path / "model-last")("went")[0].lemma_ == "go"

"""A CRFsuite entity recogniser with the usual word features, as a spaCy pipeline."""

from collections.abc import Callable
from pathlib import Path

import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import biluo_tags_to_spans, iob_to_biluo

SETTINGS = {"c1": 0.1, "c2": 0.1, "max_iterations": 100}
WINDOW = 2


def features(doc: Doc) -> list[list[str]]:
    shared = [(f"word={token.lower_}", f"shape={token.shape_}") for token in doc]
    padding = [("edge",)] * WINDOW
    padded = [*padding, *shared, *padding]
    return [
        [
            "bias",
            *(f"prefix={token.lower_[:size]}" for size in (1, 2, 3)),
            *(f"suffix={token.lower_[-size:]}" for size in (1, 2, 3, 4)),
            *(
                f"{slot}:{feature}"
                for slot in range(2 * WINDOW + 1)
                for feature in padded[token.i + slot]
            ),
        ]
        for token in doc
    ]


def train(sentences: list[Doc], path: Path) -> None:
    from pycrfsuite import Trainer

    trainer = Trainer(params=SETTINGS, verbose=False)
    for doc in sentences:
        tags = [f"{t.ent_iob_}-{t.ent_type_}" if t.ent_type else "O" for t in doc]
        trainer.append(features(doc), tags)
    trainer.train(str(path))


@Language.factory("benchmarks_crfsuite")
def make_recogniser(nlp: Language, name: str, path: str) -> Callable[[Doc], Doc]:
    from pycrfsuite import Tagger

    tagger = Tagger()
    tagger.open(path)

    def recognise(doc: Doc) -> Doc:
        tags = iob_to_biluo(tagger.tag(features(doc)))
        doc.set_ents(biluo_tags_to_spans(doc, tags))
        return doc

    return recognise


def load(path: Path, lang: str) -> Language:
    nlp = spacy.blank(lang)
    nlp.add_pipe("benchmarks_crfsuite", config={"path": str(path)})
    return nlp

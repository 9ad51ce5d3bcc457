"""Saves a tiny pipeline with each component, for later releases to open.

    python tests/saved/make.py NAME...

writes NAME.tar.xz beside this file, with the pipeline and what it gives for TEXT. To
cover a new component or format, add a builder under a new name. Never make an archive
again: its worth is that an earlier release wrote it.
"""

import contextlib
import random
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import spacy
import srsly
from spacy.tokens import Doc, Span, Token

import spacy_deepnl

TEXT = "Ada didn't love the red tape at the bank. Flash spilled the beans in New York!"

_HOME = Path(__file__).resolve().parent
_EXTENSIONS = {
    Token: ("polarity", "sense", "sense_vector"),
    Span: ("confidence", "idiomaticity", "figurative", "phrase_vector"),
}
_TOPICS = {
    "Wade": "dunk court rebound assist Flash",
    "Ada": "engine loom notes numbers love",
    "loan": "money credit cash account bank",
    "river": "water shore boat mud bank",
    "form": "permit delay clerk stamp queue",
    "paint": "red blue green glue tape",
}


def describe(path):
    """All that a pipeline or a vector file gives, as a flat list."""
    if path.is_file():
        vectors = spacy_deepnl.WordVectors(path)
        return _flat([vectors.neighbours(word, 3) for word in ("bank", "red")])
    nlp = spacy.load(path)
    doc = nlp(TEXT)
    spans = [*doc.ents, *(span for key in sorted(doc.spans) for span in doc.spans[key])]
    return _flat(
        [
            sorted(doc.cats.items()),
            [(t.text, t.tag_, t.pos_, t.dep_, t.head.i, t.vector) for t in doc],
            [(s.start, s.end, s.label_, s.id_, s.kb_id_) for s in spans],
            [t.lemma_ for t in doc if t.lemma_],
            [_extensions(item) for item in [*doc, *spans]],
            [p.rank("Flash") for _, p in nlp.pipeline if hasattr(p, "rank")],
        ]
    )


def _extensions(item):
    """Which extensions exist depends on what else the process has loaded."""
    names = filter(item.has_extension, _EXTENSIONS[type(item)])
    return [value for name in names if (value := item._.get(name)) is not None]


def _flat(value):
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [leaf for item in value for leaf in _flat(item)]
    return [value]


def _lines():
    rng = random.Random(0)
    for name, words in list(_TOPICS.items()) * 200:
        line = [*rng.choices(words.split(), k=5), name, "the"]
        rng.shuffle(line)
        yield " ".join(line + ["red tape"] * (name == "form"))


def gold_docs():
    """Sentences with every annotation."""
    vocab = spacy.blank("en").vocab
    return [
        Doc(
            vocab,
            [person, verb, "New", "York", "!"],
            tags=["NNP", "VBD", "NNP", "NNP", "."],
            pos=["PROPN", "VERB", "PROPN", "PROPN", "PUNCT"],
            lemmas=[person, verb.removesuffix("ed"), "New", "York", "!"],
            heads=[1, 1, 3, 1, 1],
            deps=["nsubj", "ROOT", "compound", "obj", "punct"],
            ents=["B-PER", "O", "B-LOC", "I-LOC", "O"],
        )
        for person in ("Ada", "Flash", "Wade")
        for verb in ("spilled", "loved", "left")
    ]


def _labeller(task, name, output, data=None, **options):
    """Each width in the component's config is made small."""
    config = spacy_deepnl.make_config(task)["components"][name]
    small = {
        f"components.{name}.{key}": 8 if "embedding" in key else 32
        for key in spacy.util.dict_to_dot(config)
        if key.endswith("width")
    }
    small |= {"training.max_steps": 80, "training.max_epochs": 0}
    data = data or gold_docs()
    spacy_deepnl.train(task, data, output=output, overrides=small, **options)


def _roles(output):
    rows = "Ada - (ARG0*)\n{0} {0} (V*)\nNew - (ARG1*\nYork - *)\n! - *\n\n"
    data = output.with_name("roles.conll")
    data.write_text("".join(map(rows.format, ["spilled", "love", "left"] * 3)))
    _labeller("parser", "parser", base := output.with_name("base"))
    _labeller("srl", "srl", output, data, base=base)


def _lemmatizer(output):
    _labeller("tag", "tagger", output)
    nlp = spacy.load(output)
    examples = [spacy.training.Example(nlp.make_doc(d.text), d) for d in gold_docs()]
    nlp.add_pipe("deepnl_lemmatizer", "lemmatizer").initialize(lambda: examples)
    nlp.to_disk(output)


def _vectors(output, **options):
    small = {"dim": 8, "epochs": 3, "sample": 0, "threads": 1}
    spacy_deepnl.train_vectors(_lines(), output, **small | options)


def _ner_with_resources(output):
    _vectors(vectors := output.with_name("start.vec"))
    (places := output.with_name("LOC.txt")).write_text("New York\n")
    _labeller("ner", "ner", output, vectors=vectors, gazetteers=[places])


def _sentiment(output):
    labels = {"love": "positive", "tape": "negative", "bank": "neutral"}
    records = [
        {"text": line, "label": label}
        for line in list(_lines())[:120]
        for word, label in labels.items()
        if word in line
    ]
    spacy_deepnl.train("sentiment", records, output=output)


def _idioms(output):
    small = {"dim": 8, "epochs": 10, "threads": 1, "min_idiomaticity": 0}
    spacy_deepnl.find_idioms(_lines(), output, phrases=["red tape"], **small)


def _figurative(output):
    nlp = spacy.blank("en")
    model = {"width": 8, "embedding_width": 4, "vector_width": 4, "vector_rows": 10}
    merger = nlp.add_pipe("deepnl_idiom_merger", config={"model": model})
    merger.add_idioms(["spill the beans"])
    examples = []
    for ending, is_idiom in [("in New York", True), ("on the floor", False)] * 4:
        doc = nlp.make_doc(f"Flash spilled the beans {ending}")
        doc.spans["idioms"] = [Span(doc, 1, 4, span_id="spill the beans")] * is_idiom
        examples.append(spacy.training.Example(nlp.make_doc(doc.text), doc))
    optimizer = nlp.initialize(lambda: examples)
    for _ in range(60):
        nlp.update(examples, sgd=optimizer)
    nlp.to_disk(output)


def _morphs(output):
    names = {"morphs": ["Flash"], "candidates": list(_TOPICS)}
    small = {"dim": 8, "width": 8, "epochs": 3, "steps": 10, "threads": 1}
    spacy_deepnl.resolve_morphs(_lines(), output, **names, **small)


BUILDERS = {
    "tagger": lambda output: _labeller("tag", "tagger", output),
    "pos": lambda output: _labeller("pos", "pos", output),
    "ner": _ner_with_resources,
    "parser": lambda output: _labeller("parser", "parser", output),
    "srl": _roles,
    "lemmatizer": _lemmatizer,
    "sentiment": _sentiment,
    "senses": lambda output: _vectors(output, method="senses"),
    "idioms": _idioms,
    "figurative": _figurative,
    "morphs": _morphs,
    "vectors": _vectors,
    "vectors.vec": _vectors,
    "vectors.bin": _vectors,
}


def _anonymous(member):
    member.uname = member.gname = ""
    return member


def make(name):
    with (
        TemporaryDirectory() as folder,
        contextlib.chdir(folder),  # a config keeps the paths that it was given
    ):
        BUILDERS[name](Path(name))
        srsly.write_json("expected.json", describe(Path(name)))
        with tarfile.open(_HOME / f"{name}.tar.xz", "x:xz") as archive:
            for part in (name, "expected.json"):
                archive.add(part, filter=_anonymous)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        make(name)

import random

import pytest
import spacy

import spacy_deepnl

NOUNS = [["Ada"], ["Kurt"], ["the", "dog"], ["the", "old", "man"], ["a", "child"]]
VERBS = ["chased", "saw", "praised"]
TIMES = ["yesterday", "today"]


def phrase(words, tags, category, roles):
    """Rows of word, tag, phrase brackets and each predicate's brackets."""

    def cell(label, i):
        if label is None:
            return "*"
        return f"{f'({label}' * (i == 0)}*{')' * (i == len(words) - 1)}"

    return [
        [word, tag, cell(category, i), *(cell(role, i) for role in roles)]
        for i, (word, tag) in enumerate(zip(words, tags, strict=True))
    ]


def make_sentence(rng):
    def noun(*roles):
        words = rng.choice(NOUNS)
        return phrase(words, ["DT"] * (len(words) - 1) + ["NN"], "NP", roles)

    kind, verb = rng.randrange(4), rng.choice(VERBS)
    if kind == 0:
        rows = noun()
    elif kind == 1:
        rows = noun("ARG0") + phrase([verb], ["VBD"], "VP", ["V"]) + noun("ARG1")
        rows += phrase([rng.choice(TIMES)], ["RB"], "ADVP", ["ARGM-TMP"])
    elif kind == 2:
        rows = noun("ARG0") + phrase(["gave", "up"], ["VBD", "RP"], "VP", ["V"])
    else:
        rows = noun("ARG0", "ARG0") + phrase(["ran"], ["VBD"], "VP", ["V", None])
        rows += phrase(["and"], ["CC"], None, [None, None])
        rows += phrase([verb], ["VBD"], "VP", [None, "V"]) + noun(None, "ARG1")
    rows += phrase(["."], ["."], None, [None] * (len(rows[0]) - 3))
    rows[0][2] = f"(TOP(S{rows[0][2]}"
    rows[-1][2] += "))"
    return rows


def write_propositions(path, count, seed, *, trees=True):
    rng, blocks = random.Random(seed), []
    for _ in range(count):
        lines = []
        for word, tag, phrases, *roles in make_sentence(rng):
            lemma = word if any(cell.startswith("(V") for cell in roles) else "-"
            lines.append("\t".join([word, *[tag, phrases] * trees, lemma, *roles]))
        blocks.append("\n".join(lines))
    path.write_text("\n\n".join(blocks) + "\n", "utf-8")
    return path


@pytest.fixture(scope="session")
def role_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("roles")
    return {
        "train": write_propositions(folder / "train.conll", 120, seed=0),
        "dev": write_propositions(folder / "dev.conll", 30, seed=1),
        "bare": write_propositions(folder / "bare.conll", 120, seed=0, trees=False),
    }


@pytest.fixture(scope="session")
def briefly():
    return {"training.max_steps": 90, "training.batcher.size": 100}


@pytest.fixture(scope="session")
def roles_folder(role_files, briefly):
    output = role_files["train"].with_name("model")
    spacy_deepnl.train(
        "srl",
        role_files["train"],
        dev=role_files["dev"],
        output=output,
        overrides=briefly,
    )
    return output


@pytest.fixture(scope="session")
def labeller(roles_folder):
    """A parser and a role labeller that know the corpus. Leave it as it is."""
    return spacy.load(roles_folder)


@pytest.fixture(scope="session")
def shown():
    """A Doc's frames as plain texts."""
    return lambda doc: [
        (frame.predicate.text, [(span.label_, span.text) for span in frame.arguments])
        for frame in doc._.frames
    ]

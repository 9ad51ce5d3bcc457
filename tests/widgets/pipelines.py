"""The pipelines that the explorers are tested on."""

import spacy

import spacy_deepnl

EVIL = "<img/src=x/onerror=alert(1)>&amp;"  # one token, if the corpus is pretokenized


def build(samples, folder):
    texts = samples.topical_texts(2500)
    small = {"dim": 24, "threads": 1}
    marked = [text.replace("violin", EVIL).split() for text in texts]
    spacy_deepnl.train_vectors(marked, folder / "vectors", sample=0, **small)

    nlp = spacy_deepnl.train_vectors(
        texts, method="senses", sample=0, sense_min_count=200, **small
    )
    lessons = {EVIL: ["a bass in a band"], "fish": ["a bass in the lake"]}
    nlp.get_pipe("senses").add_senses("bass", lessons)
    nlp.to_disk(folder / "senses")

    options = {"epochs": 10, "min_count": 15, "min_idiomaticity": 0.5, **small}
    nlp = spacy_deepnl.find_idioms(texts, **options)
    nlp.get_pipe("idioms").add_idioms([f"a {EVIL} b", "kick the bucket"])
    nlp.to_disk(folder / "idioms")

    for lang in ("en", "zh"):
        morphs, candidates = samples.players(lang)
        spacy_deepnl.resolve_morphs(
            samples.posts(lang),
            folder / f"morphs-{lang}",
            morphs=morphs,
            candidates=candidates,
            lang=lang,
            threads=1,
            epochs=6,
            steps=10,
        )

    brief = {"training.max_steps": 60, "training.batcher.size": 100}
    trees = samples.sentences(100)
    spacy_deepnl.train("srl", trees, output=folder / "roles", overrides=brief)

    nlp = spacy.blank("en")
    patterns = [(EVIL, "Ada"), ("LOC", "Rome"), ("LOC", "Jordan"), ("PER", "Newton")]
    nlp.add_pipe("entity_ruler").add_patterns(
        [{"label": label, "pattern": name} for label, name in patterns]
    )
    nlp.to_disk(folder / "ruler")

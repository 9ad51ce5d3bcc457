"""From corpora, lists and settings to rankings."""

import json
import random
from datetime import UTC, datetime
from importlib.resources import files as package_files
from unicodedata import normalize

import pandas as pd
import pytest
import spacy
import srsly

from spacy_deepnl import InputError

RESOLVER = "deepnl_morph_resolver"


def best(pipe, morph):
    return pipe.rank(morph, 1)[0][0]


def retimed(posts, convert):
    def moment(post):
        return datetime.fromisoformat(post["time"]).replace(tzinfo=UTC)

    return [{**post, "time": convert(moment(post))} for post in posts]


def test_the_papers_method_ranks_by_cosine(world):
    pipe = world.resolver(method="autoencoder", slot=1000, steps=300, epochs=30)
    for morph, target in world.pairs[:4]:
        (name, cosine), *_, (_, least) = pipe.rank(morph)
        assert name == target
        assert -1 <= least < cosine <= 1


@pytest.mark.parametrize(
    "change",
    [
        {"context_weight": 0},
        {"depth": 1},
        {"window": 1},
        {"context_terms": 2},
        {"width": 7},
    ],
)
def test_each_of_the_papers_settings_has_an_effect(world, change):
    usual, changed = (
        world.resolver(method="autoencoder", epochs=2, steps=2, **options).rank(
            "Maestro"
        )
        for options in ({}, change)
    )
    assert usual != changed


def test_formats_give_the_same_result(world, pipe, tmp_path):
    frame = pd.DataFrame(world.posts)
    path = tmp_path / "posts.csv"
    table = frame.rename(columns=str.title).to_csv(index=False, sep=";")
    path.write_text(f"Exported posts\n\n{table}\n;\n", "utf-8-sig")
    for corpus in (
        path,
        frame.assign(time=pd.to_datetime(frame["time"])),
        retimed(world.posts, lambda moment: f"{moment:%Y%m%d}"),
        retimed(world.posts, lambda moment: f"{moment:%d/%m/%Y}"),
        iter(retimed(world.posts, datetime.timestamp)),
        retimed(world.posts, lambda moment: int(1000 * moment.timestamp())),
    ):
        other = world.resolver(corpus)
        assert other.explain("Maestro", "Federer") == pipe.explain("Maestro", "Federer")


def test_without_times_every_post_counts(world):
    texts = [post["text"] for post in world.posts]
    pipe = world.resolver(texts, slot=0)
    assert pipe.resolve("Maestro")[0] == "Federer"
    assert len(pipe.rank("Maestro")) == len(world.candidates)
    assert pipe.explain("Maestro", "Federer")["timelines"] == []


def test_the_time_slot_limits_the_candidates(world):
    def near(corpus=None, **options):
        return set(dict(world.resolver(corpus, **options).rank("Maestro")))

    neighbours = {"Ada Lovelace", "Federer", "Adele"}
    assert near(method="autoencoder") == {"Federer"}
    assert near(slot=15) == neighbours
    assert near(retimed(world.posts, datetime.toordinal), slot=15) == neighbours


def test_each_file_may_have_its_own_slot(world, tmp_path):
    paths = [tmp_path / "early.jsonl", tmp_path / "late=.jsonl"]
    for path, posts in zip(paths, (world.posts[:180], world.posts[180:]), strict=True):
        path.write_text("\n".join(map(json.dumps, posts)))
    for slot in (["1", f"{paths[1]}=15"], {tmp_path: 1, paths[1]: 15}):
        ranked = world.resolver(paths, slot=slot).rank("Maestro")
        assert set(dict(ranked)) == {"Federer", "Adele"}
    with pytest.raises(InputError, match=r"other\.jsonl: --slot names this file"):
        world.resolver(paths, slot="other.jsonl=3")


def test_mixed_time_zones_are_compared_correctly(world):
    posts = [
        {"text": f"good {name} news", "time": time}
        for name, time in {
            "Maestro": "2024-05-02T09:00+09:00",
            "Federer": "2024-05-01T19:00-05:00",  # the same moment
            "Wade": "2024-05-02T09:00Z",  # the same clock
        }.items()
    ]
    assert list(dict(world.resolver(posts * 5, slot=0.1).rank("Maestro"))) == [
        "Federer"
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"text": "a", "time": "last week"}', "found the time 'last week'"),
        ('{"text": "a", "time": 1e300}', "found the time"),
        ('{"text": "a", "time', "expected a JSON object"),
    ],
)
def test_a_bad_line_is_named(world, tmp_path, line, message):
    path = tmp_path / "posts.jsonl"
    path.write_text(f'{{"text": "fine", "time": 1}}\n\n{line}\n')
    with pytest.raises(InputError, match=rf"posts\.jsonl:3: .*{message}"):
        world.build(path, tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "magic"}, "expected fused or autoencoder"),
        ({"context_weight": 2}, "--context-weight 2"),
        ({"dept": 2}, "found the setting 'dept'"),
        ({"slot": "soon"}, "--slot 'soon'"),
        ({"time_column": "date"}, "--time-column"),
        ({"candidates": ["Zeus"]}, "found no candidates"),
        ({"morphs": [" "]}, "found no morphs"),
        ({"morphs": ["Zeus"]}, "none of the morphs"),
        ({"morphs": [3]}, "expected a morph"),
        ({"corpus": ["too little"]}, "fewer than two words"),
        ({"corpus": ["今天在电视里看了小李子的电影"]}, "--lang zh"),
    ],
)
def test_bad_requests(world, options, message):
    with pytest.raises(InputError, match=message):
        world.build(**options)


def test_rare_morphs_and_absent_candidates_are_reported(world, caplog):
    pipe = world.resolver(candidates=["Wade", "Zeus"])
    assert "'Rarity' occurs 2 times" in caplog.text
    assert "['Zeus']" in caplog.text
    rare = {row["morph"]: row for row in pipe.table()}["Rarity"]
    assert (rare["count"], rare["target"], rare["status"]) == (2, None, "too rare")


def test_name_like_terms_are_candidates_without_a_list(world):
    pipe = world.resolver(candidates=None)
    assert set(pipe.candidates) == {*world.candidates, "Tesla"}
    assert best(pipe, "Enchantress") == "Ada Lovelace"


def test_a_corpus_in_lower_case(world):
    pipe = world.resolver([post["text"].lower() for post in world.posts])
    assert best(pipe, "Enchantress") == "Ada Lovelace"


@pytest.mark.parametrize("forms", [("NFC", "NFD"), ("NFD", "NFC")])
def test_accents_match_however_they_are_encoded(world, marks, forms):
    listed, written = (normalize(form, "Él Niño") for form in forms)
    texts = [post["text"].replace("Maestro", written) for post in world.posts]
    nlp = world.build(texts, morphs=[listed])
    assert marks(nlp(f"a volley by {written}")) == [(written, "Federer")]


def test_a_name_that_the_tokenizer_cuts_inside_a_word(world):
    texts = [post["text"].replace("Federer", "3M") for post in world.posts]
    assert best(world.resolver(texts, candidates=["Wade", "3M"]), "Maestro") == "3M"


def test_any_pipelines_entities_are_candidates(world):
    ner = spacy.blank("en")
    labels = {"Ada Lovelace": "PERSON", "Wade": "PERSON", "today": "DATE"}
    patterns = [{"label": label, "pattern": name} for name, label in labels.items()]
    ner.add_pipe("entity_ruler").add_patterns(patterns)
    pipe = world.resolver(iter(world.posts), candidates=None, ner=ner)
    assert set(pipe.candidates) == {"Ada Lovelace", "Wade"}
    assert best(pipe, "Enchantress") == "Ada Lovelace"


@pytest.mark.parametrize("has_list", [True, False])
def test_discovery_proposes_and_marks_nothing_unconfirmed(world, marks, has_list):
    nlp = world.build(morphs=None, candidates=world.candidates if has_list else None)
    pipe = nlp.get_pipe(RESOLVER)
    pairs = {(row["morph"], row["target"]) for row in pipe.discover(5)}
    assert pairs >= set(world.pairs[1:4])
    assert marks(nlp("a volley by Maestro")) == []
    pipe.confirm("Maestro", "Federer")
    pipe.reject("Songbird", "Adele")
    assert marks(nlp("a volley by Maestro")) == [("Maestro", "Federer")]
    assert {"Maestro", "Songbird"}.isdisjoint(row["morph"] for row in pipe.discover())


def test_discovery_in_chinese(world):
    posts = [
        {**post, "text": post["text"].replace("闪电侠", "闪电哥")}
        for post in world.chinese_posts
    ]
    pipe = world.resolver(posts, lang="zh", morphs=None, candidates=None)
    pairs = {(row["morph"], row["target"]) for row in pipe.discover()}
    assert pairs >= {("小李子", "莱昂纳多"), ("闪电哥", "韦德")}


def same_contexts(names, repeats=30):
    rng = random.Random(0)
    words = [f"w{i}x" for i in range(40)]
    return [
        " ".join([*rng.sample(words, 3), name, *rng.sample(words, 3)])
        for name in names
        for _ in range(repeats)
    ]


@pytest.mark.parametrize(
    ("lang", "pairs"),
    [
        ("en", {"KAJ": "Kareem Abdul-Jabbar", "Mavs": "Mavericks", "KD": "Durant"}),
        ("zh", {"杰哥": "张杰", "zjl": "周杰伦", "马芸": "马云", "麻华疼": "马化腾"}),
    ],
)
def test_spelling_decides_between_names_that_are_used_alike(world, lang, pairs):
    posts = same_contexts([*pairs, *pairs.values(), "Kevin Durant"])
    pipe = world.resolver(posts, lang=lang, morphs=pairs, candidates=pairs.values())
    for morph, target in pairs.items():
        spelling = {
            name: pipe.explain(morph, name)["signals"][3]["value"]
            for name in pipe.candidates
        }
        assert max(spelling, key=spelling.get) == target


def test_a_frequent_name_is_not_preferred(world):
    texts = [post["text"] for post in world.posts]
    rng = random.Random(0)
    # Ten times as common as any other name, and used about every subject.
    loud = [f"{rng.choice(texts)} Merkel" for _ in range(600)]
    pipe = world.resolver(texts + loud)
    assert [best(pipe, m) for m, _ in world.pairs] == [t for _, t in world.pairs]


def test_building_under_initialize(files, marks):
    path = package_files("spacy_deepnl.components") / "morph_resolver" / "config.cfg"
    overrides = {
        "paths.corpus": str(files / "posts.jsonl"),
        "paths.morphs": str(files / "morphs.txt"),
        "paths.candidates": str(files / "candidates.txt"),
        f"initialize.components.{RESOLVER}.settings.steps": 5,
    }
    config = spacy.util.load_config(path, overrides)
    nlp = spacy.util.load_model_from_config(config, auto_fill=True)
    nlp.initialize()
    assert marks(nlp("a volley by Maestro")) == [("Maestro", "Federer")]


def test_rebuilding_never_loses_decisions(world, tmp_path):
    output = tmp_path / "out"
    world.build(output=output)
    nlp = world.build(output=output)
    nlp.get_pipe(RESOLVER).confirm("Sparky", "Tesla")
    nlp.to_disk(output)
    with pytest.raises(InputError, match="would be lost; name it with --base"):
        world.build(output=output)
    world.build(output=output, base=output)
    assert spacy.load(output).get_pipe(RESOLVER).resolve("Sparky") == ("Tesla", 1)


@pytest.mark.parametrize("recase", [str.lower, str.upper])
def test_decisions_survive_a_rebuild_in_another_letter_case(
    world, nlp, pipe, tmp_path, recase
):
    pipe.confirm("Songbird", "Merkel")
    pipe.reject("Maestro", "Federer")
    nlp.to_disk(tmp_path)
    morphs = [recase("Songbird"), recase("Maestro")]
    pipe = world.resolver(
        [recase(post["text"]) for post in world.posts],
        base=tmp_path,
        morphs=morphs,
        candidates=map(recase, world.candidates),
    )
    assert [row["morph"] for row in pipe.table()] == morphs
    assert pipe.resolve(morphs[0]) == ("Merkel", 1)
    assert recase("Federer") not in dict(pipe.rank(morphs[1]))


def test_a_rebuild_keeps_the_lists(world, saved):
    pipe = world.resolver(base=saved, morphs=None, candidates=None)
    assert pipe.morphs == list(world.morphs)
    assert pipe.candidates == list(world.candidates)


def test_what_is_saved_does_not_show_the_order_of_words(world):
    def saved_words(order):
        rare = ["neighbour", "Harriet", "secretly", "tested", "positive", "5551234567"]
        repeated = ["manager", "stole", "pension", "money", "q.smith@corp.example"]
        extra = [" ".join(rare[::order]), *[" ".join(repeated[::order])] * 5]
        pipe = world.resolver([*extra, *world.posts])
        index = srsly.msgpack_loads(srsly.msgpack_loads(pipe.to_bytes())["index"])
        assert pipe.index.count("Harriet") == 1
        assert not pipe.index.count("5551234567")
        assert not pipe.index.count("q.smith@corp.example")
        contexts = index["contexts"]["arrays"][1]
        return index["words"], index["rare_keys"].tolist(), contexts.tolist()

    assert saved_words(1) == saved_words(-1)


def test_a_rare_candidate_is_left_out(world, caplog):
    posts = [*world.posts, "coil current Zeller lightning voltage"]
    pipe = world.resolver(posts, candidates=[*world.candidates, "Zeller"])
    assert "Zeller" not in dict(pipe.rank("Sparky"))
    assert "fewer than 5 times are left out (1): ['Zeller']" in caplog.text


def test_an_entity_that_contains_a_morph_leaves_a_candidate(world):
    ner = spacy.blank("en")
    patterns = [{"label": "PERSON", "pattern": n} for n in ("Maestro Federer", "Wade")]
    ner.add_pipe("entity_ruler").add_patterns(patterns)
    texts = [post["text"].replace("Federer", "Maestro Federer") for post in world.posts]
    assert best(world.resolver(texts, candidates=None, ner=ner), "Maestro") == "Federer"


def test_discovery_keeps_a_capitalised_article(world):
    pipe = world.resolver(morphs=None)
    assert ("The Flash", "Wade") in {(r["morph"], r["target"]) for r in pipe.discover()}
    with pytest.raises(InputError, match="is an unlisted phrase"):
        pipe.rank("great news")


def test_the_saved_size_follows_the_terms_and_not_the_posts(world):
    small, large = (
        len(world.resolver(world.posts * n, epochs=1).to_bytes()) for n in (3, 30)
    )
    assert large < 2 * small


def test_ten_times_the_posts_take_ten_times_the_work(world, count_calls):
    """Beyond that of the first copy. An earlier build does what is done only once."""
    _, base, small, large = (
        count_calls(world.build, world.posts * n, epochs=1) for n in (1, 1, 3, 21)
    )
    assert 5 < (large - base) / (small - base) < 12

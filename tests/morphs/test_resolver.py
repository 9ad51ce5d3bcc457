"""The component: ranking, marking, decisions, and spaCy's contract."""

import copy
import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy
import srsly
from spacy.tokens import DocBin, Span

from spacy_deepnl import InputError

RESOLVER = "deepnl_morph_resolver"
TEXT = "What a dunk by The Flash! Then Maestro hit a backhand volley."
MARKS = [("The Flash", "Wade"), ("Maestro", "Federer")]


def test_each_morph_gets_its_target(pipe, world):
    for morph, target in world.pairs:
        names, scores = zip(*pipe.rank(morph), strict=True)
        assert names[0] == target == pipe.resolve(morph)[0]
        assert sorted(names) == sorted(world.candidates)
        assert list(scores) == sorted(scores, reverse=True)
        assert sum(scores) <= 1 + 1e-6
    assert [len(pipe.rank("Maestro", k)) for k in (-1, 0, 2)] == [0, 0, 2]


def test_it_abstains_when_the_target_is_not_a_candidate(nlp, pipe, marks):
    assert pipe.rank("Sparky")
    assert pipe.resolve("Sparky") is None
    assert marks(nlp("a coil by Sparky took the voltage")) == []


def test_any_term_is_ranked_after_loading_but_never_against_itself(pipe):
    assert pipe.rank("racket", 1)[0][0] == "Federer"
    assert pipe.rank(" the  flash") == pipe.rank("The Flash")
    assert "Wade" not in dict(pipe.rank("Wade"))


@pytest.mark.parametrize(
    ("morph", "count"), [("Rarity", 2), ("Nobody", 0), ("seldom", 2), ("xyzzy", 0)]
)
def test_a_rare_or_absent_morph_gets_its_count(pipe, morph, count):
    for call in (pipe.rank, pipe.resolve, lambda morph: pipe.explain(morph, "Wade")):
        with pytest.raises(InputError, match=f"'{morph}' occurs {count} times"):
            call(morph)


def test_mentions_have_a_target_and_a_confidence(nlp, pipe, marks):
    doc = nlp(TEXT)
    assert marks(doc) == MARKS
    expected = [pipe.resolve(morph)[1] for morph, _ in MARKS]
    scores = [span._.confidence for span in doc.spans["morphs"]]
    assert scores == doc.spans["morphs"].attrs["scores"]
    assert scores == pytest.approx(expected, abs=1e-4)
    assert marks(nlp("")) == marks(nlp("Flashy Maestros")) == []


@pytest.mark.parametrize(
    ("text", "is_marked"),
    [
        ("the penguin made a sauce for the risotto", True),
        ("the penguin swims past the glacier for krill", False),
        ("a penguin waddled across frozen Antarctic beaches", False),
        ("the flash on my camera is broken", False),
        ("the flash got the rebound at the buzzer", True),
        ("I met the Flash yesterday", True),
        ("Maestro!", True),
        ("I met Maestro Toscanini", False),
        ("a sauce recipe for the kitchen oven from Maestro", False),
        ("a serve by Arturo Maestro", False),
        ("Songbird flocks shrank across northern woodland habitats", False),
        ("Maestro Erupts With Backhand Volley In Tiebreak", True),
    ],
)
def test_an_ordinary_sense_is_left_unmarked(nlp, marks, text, is_marked):
    assert bool(marks(nlp(text))) == is_marked


@pytest.mark.parametrize(
    ("text", "is_marked"),
    [
        ("KG got the rebound", True),
        ("KG!", True),
        ("It weighs 5 KG", False),
        ("give me a KG of rice", False),
        ("PRICE OF THE KG", False),
    ],
)
def test_a_short_acronym_is_judged_strictly(nlp, pipe, marks, text, is_marked):
    pipe.confirm("KG", "Wade")
    assert bool(marks(nlp(text))) == is_marked


def test_each_mention_has_its_own_fit(nlp, pipe, marks):
    text = "Maestro hit a backhand volley on grass. The penguin swims for krill."
    pipe.min_context_fit = 0
    fits = [
        nlp(sentence).spans["morphs"].attrs["context_fits"]
        for sentence in text.split(". ")
    ]
    assert fits[0][0] > 0.9 > 0.5 > fits[1][0] >= 0
    with pytest.raises(ValueError, match="min_context_fit is 2"):
        spacy.blank("en").add_pipe(RESOLVER, config={"min_context_fit": 2})


def test_a_morph_across_two_chinese_words_is_no_mention(chinese, marks):
    nlp = spacy.load(chinese)
    nlp.get_pipe(RESOLVER).confirm("关公", "关羽")
    assert marks(nlp("他们拜关公")) == [("关公", "关羽")]
    assert marks(nlp("一家公关公司")) == []


def test_decisions_override_the_ranking_and_survive_saving(nlp, pipe, marks, tmp_path):
    assert marks(nlp(TEXT)) == MARKS
    pipe.reject("the flash", "wade")
    pipe.confirm("Sparky", "Tesla")
    pipe.confirm("Big Z", "Somebody Else")
    pipe.confirm("Songbird", "Merkel")
    nlp.to_disk(tmp_path)
    for loaded in (nlp, spacy.load(tmp_path)):
        pipe = loaded.get_pipe(RESOLVER)
        assert "Wade" not in dict(pipe.rank("The Flash"))
        assert pipe.rank("Big Z") == [("Somebody Else", 1)]
        assert pipe.rank("Songbird", 2) == [("Merkel", 1), ("Adele", 0)]
        assert marks(loaded(TEXT)) == MARKS[1:]
        assert marks(loaded("Big Z saw a coil by Sparky")) == [
            ("Big Z", "Somebody Else"),
            ("Sparky", "Tesla"),
        ]


def test_the_later_decision_holds(pipe):
    pipe.reject("Maestro", "Federer")
    pipe.confirm("Maestro", "Federer")
    assert pipe.resolve("Maestro") == ("Federer", 1)
    pipe.reject("Maestro", "Federer")
    assert pipe.resolve("Maestro") is None


def test_decisions_hold_in_any_letter_case(pipe):
    pipe.reject("Racket", "FEDERER")
    assert "Federer" not in dict(pipe.rank("racket"))
    pipe.confirm("Zed", "Kobe Bryant")
    pipe.reject("zed", "kobe bryant")
    assert "Zed" not in pipe.morphs


def test_confirming_a_name_does_not_mark_the_word(nlp, pipe, marks):
    pipe.confirm("IT", "Wade")
    assert marks(nlp("It seems IT made it")) == [("IT", "Wade")]


def test_explanations(pipe):
    found = pipe.explain("The Flash", "Wade")
    assert (
        found["shared_terms"][0]["term"] in "dunk court rebound playoffs assist buzzer"
    )
    assert sum(row["share"] for row in found["signals"]) == pytest.approx(1)
    assert max(found["signals"], key=lambda row: row["share"])["signal"] == "context"
    timelines = found["timelines"]
    assert timelines[0]["time"] == "2024-01-01"
    assert sum(row["morph"] for row in timelines) == 20
    assert sum(row["target"] for row in timelines[:3]) == 40
    with pytest.raises(InputError, match="'Tesla' is not a candidate"):
        pipe.explain("Sparky", "Tesla")


def test_settings_can_change_on_loading(saved, marks):
    settings = {"spans_key": "aliases", "threshold": 0.0}
    nlp = spacy.load(saved, config={"components": {RESOLVER: settings}})
    assert len(marks(nlp("I met Sparky"), "aliases")) == 1


def test_an_entity_keeps_its_own_confidence(nlp, pipe):
    doc = nlp.make_doc("Maestro")
    entity = Span(doc, 0, 1, "PER")
    entity._.confidence = 0.25
    assert pipe(doc).spans["morphs"][0]._.confidence > 0.5
    assert entity._.confidence == 0.25


def test_chinese_names_are_never_split(chinese, marks):
    nlp = spacy.load(chinese)
    pipe = nlp.get_pipe(RESOLVER)
    assert pipe.rank("小李子", 1)[0][0] == "莱昂纳多"
    for loaded in (nlp, pickle.loads(pickle.dumps(nlp))):
        doc = loaded("欧阳小满说#闪电侠#的比赛")
        assert doc[0].text == "欧阳小满"
        assert marks(doc) == [("闪电侠", "韦德")]
        assert marks(loaded("方肘子的论文")) == [("方肘子", "方舟子")]
    pipe.confirm("学家", "韦德")
    assert marks(nlp("科学家")) == [("学家", "韦德")]


@pytest.mark.parametrize(
    "clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_copies_after_use(nlp, marks, clone):
    nlp(TEXT)
    assert marks(clone(nlp)(TEXT)) == MARKS


def test_bytes_and_sourcing(nlp, pipe, marks):
    other = spacy.blank("en")
    other.add_pipe(RESOLVER).from_bytes(pipe.to_bytes())
    sourced = spacy.blank("en")
    sourced.add_pipe(RESOLVER, source=nlp)
    sourced.initialize()
    assert marks(other(TEXT)) == marks(sourced(TEXT)) == MARKS
    assert other.get_pipe(RESOLVER).rank("Maestro") == pipe.rank("Maestro")


def test_two_processes_under_spawn(nlp, marks, monkeypatch):
    monkeypatch.setattr("spacy.language.mp", multiprocessing.get_context("spawn"))
    docs = list(nlp.pipe([TEXT] * 4, n_process=2, batch_size=1))
    assert list(map(marks, docs)) == [MARKS] * 4
    assert docs[-1].spans["morphs"][0]._.confidence > 0.5


def test_threads_and_memory_zones(nlp, marks):
    for _ in range(2):
        with nlp.memory_zone():
            assert marks(nlp(TEXT)) == MARKS
    with ThreadPoolExecutor(4) as pool:
        docs = list(pool.map(nlp, [nlp.make_doc(TEXT) for _ in range(40)]))
    assert list(map(marks, docs)) == [MARKS] * 40


def test_docbin(nlp, marks):
    data = DocBin(docs=[nlp(TEXT)], store_user_data=True).to_bytes()
    (doc,) = DocBin().from_bytes(data).get_docs(spacy.blank("en").vocab)
    assert marks(doc) == MARKS
    assert doc.spans["morphs"][0]._.confidence > 0.5


def test_use_before_building(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe(RESOLVER)
    nlp.to_disk(tmp_path)
    for call in (lambda: spacy.load(tmp_path)("text"), nlp.initialize):
        with pytest.raises(InputError, match="has read no corpus"):
            call()


def test_damaged_and_newer_files(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    folder = tmp_path / RESOLVER
    data = srsly.read_msgpack(folder / "index")
    data["candidates"] = data["candidates"] + 10_000
    for content in (srsly.msgpack_dumps(data), b"\x92\x01"):
        (folder / "index").write_bytes(content)
        with pytest.raises(InputError, match="damaged"):
            spacy.load(tmp_path)
    srsly.write_json(folder / "cfg", {"format_version": 99})
    with pytest.raises(InputError, match="format 99"):
        spacy.load(tmp_path)


def test_neither_posts_nor_rare_words_are_saved(saved, world):
    content = b"".join(f.read_bytes() for f in saved.rglob("*") if f.is_file())
    assert b"tiebreak" in content
    assert b"seldom" not in content
    assert not any(post["text"].encode() in content for post in world.posts)


def test_mentions_follow_merged_tokens(nlp, marks):
    doc = nlp(TEXT)
    scores = [span._.confidence for span in doc.spans["morphs"]]
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:4])
    assert marks(doc) == MARKS
    assert [span.start for span in doc.spans["morphs"]] == [1, 5]
    assert [span._.confidence for span in doc.spans["morphs"]] == scores

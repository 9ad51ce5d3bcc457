import json
import random
from datetime import date, timedelta

import pytest
import spacy

import spacy_deepnl

RESOLVER = "deepnl_morph_resolver"

# Each name, its nickname, and the words that are used about it.
PEOPLE = {
    "Wade": ("The Flash", "dunk court rebound playoffs assist buzzer"),
    "Ada Lovelace": ("Enchantress", "engine algorithm notes loom numbers punch"),
    "Federer": ("Maestro", "serve racket volley grass backhand tiebreak"),
    "Adele": ("Songbird", "album ballad concert chorus piano lyrics"),
    "Ramsay": ("penguin", "kitchen recipe sauce oven risotto chef"),
    "Hamilton": (None, "lap pole tyres engine podium circuit"),
    "Merkel": (None, "summit treaty coalition budget vote cabinet"),
    # Not a candidate, so its nickname has no right answer.
    "Tesla": ("Sparky", "coil current lightning voltage patent dynamo"),
}
ORDINARY = "ice colony chick krill swims glacier"
COMMON = "great today people really think good news love"

CHINESE = {
    "莱昂纳多": ("小李子", "电影 导演 演技 票房 奖项 剧本"),
    "韦德": ("闪电侠", "篮球 比赛 得分 球队 防守 冠军"),
    "方舟子": ("方肘子", "科学 论文 打假 质疑 学术 证据"),
    "欧阳小满": (None, "唱歌 专辑 舞台 歌迷 旋律 乐队"),
}


def make_posts(people, joiner, common, seed=0):
    """Each name has ten days of its own, and a nickname takes a third of its posts."""
    rng, posts = random.Random(seed), []
    for number, (name, (morph, topic)) in enumerate(people.items()):
        for i in range(60):
            words = rng.sample(topic.split(), 3) + rng.sample(common.split(), 2)
            rng.shuffle(words)
            words.insert(2, morph if morph and i % 3 == 0 else name)
            day = date(2024, 1, 1) + timedelta(20 * number + rng.randrange(10))
            posts.append({"text": joiner.join(words), "time": day.isoformat()})
    return posts


class World:
    pairs = tuple((m, name) for name, (m, _) in PEOPLE.items() if m and name != "Tesla")
    morphs = (*(morph for morph, _ in pairs), "Sparky", "Rarity", "Nobody")
    candidates = tuple(name for name in PEOPLE if name != "Tesla")
    chinese_posts = tuple(make_posts(CHINESE, "", "今天 觉得 喜欢 新闻 朋友"))
    posts = (
        *make_posts(PEOPLE, " ", COMMON),
        *make_posts({"penguin": (None, ORDINARY)}, " ", COMMON)[:10],
        *make_posts({"seal": (None, ORDINARY)}, " ", COMMON),
        *[{"text": "great Rarity news, seldom seen", "time": "2024-01-02"}] * 2,
    )

    def build(self, corpus=None, output=None, **options):
        lists = {"morphs": self.morphs, "candidates": self.candidates}
        options = {**lists, "threads": 1, "epochs": 6, "steps": 10, **options}
        corpus = self.posts if corpus is None else corpus
        return spacy_deepnl.resolve_morphs(corpus, output, **options)

    def resolver(self, corpus=None, **options):
        return self.build(corpus, **options).get_pipe(RESOLVER)


@pytest.fixture(scope="session")
def world():
    return World()


@pytest.fixture(scope="session")
def files(world, tmp_path_factory):
    folder = tmp_path_factory.mktemp("morphs")
    for name, lines in {
        "posts.jsonl": map(json.dumps, world.posts),
        "morphs.txt": world.morphs,
        "candidates.txt": world.candidates,
        "pairs.tsv": map("\t".join, [("morph", "target"), *world.pairs]),
    }.items():
        (folder / name).write_text("".join(f"{line}\n" for line in lines))
    return folder


@pytest.fixture(scope="session")
def saved(world, tmp_path_factory):
    folder = tmp_path_factory.mktemp("resolver") / "pipeline"
    world.build(output=folder)
    return folder


@pytest.fixture
def nlp(saved):
    return spacy.load(saved)


@pytest.fixture
def pipe(nlp):
    return nlp.get_pipe(RESOLVER)


@pytest.fixture(scope="session")
def chinese(tmp_path_factory):
    folder = tmp_path_factory.mktemp("chinese") / "pipeline"
    World().build(
        World.chinese_posts,
        folder,
        lang="zh",
        morphs=[morph for morph, _ in CHINESE.values() if morph],
        candidates=list(CHINESE),
    )
    return folder


@pytest.fixture(scope="session")
def marks():
    return lambda doc, key="morphs": [(s.text, s.kb_id_) for s in doc.spans[key]]

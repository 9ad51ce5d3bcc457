"""Made-up data for the notebooks: templates with words filled in at random.

It is enough to show each workflow in seconds. Scores on it say nothing about real text.
"""

import random
import re
from datetime import date, timedelta

from spacy.tokens import Doc, Span
from spacy.vocab import Vocab

from spacy_deepnl import Frame

NAMES = {
    "PER": "Ada Lovelace, Alan Turing, Grace Hopper, Marie Curie, Emmy Noether, "
    "Darwin, Newton, Jordan, Florence, Victoria, Ford, Washington",
    "LOC": "Rome, Oslo, New York, Lima, Kenya, Lake Como, Buenos Aires, Jordan, "
    "Florence, Victoria, Washington, Darwin",
    "ORG": "the Red Cross, UNESCO, the Royal Society, NASA, Oxfam, Ford, Washington",
}
EVENTS = [
    "{PER} moved to {LOC} last spring.",
    "{ORG} opened an office in {LOC}.",
    "{PER} wrote to {ORG} about {LOC}.",
    "We talked about {PER} all evening.",
    "We talked about {LOC} all evening.",
    "Everyone admires {ORG}.",
    "Everyone admires {PER}.",
    "The flight from {LOC} was late.",
]

NOUNS = "dog child baker pilot neighbour teacher"
VERBS = "saw chased greeted painted followed"
# How often "with a ..." describes the object, and not the action.
PROPS = {"hat": 0.9, "beard": 1, "telescope": 0.3, "smile": 0.2, "brush": 0.1}

TOPICS = {
    "money": "bank loan credit account deposit cash interest savings debt cheque "
    "mortgage payment money paid",
    "river": "bank river water shore fish boat mud stream reeds bridge current ferry",
    "music": "bass guitar song band drum choir piano melody concert violin chord album",
    "fishing": "bass trout salmon rod bait hook lake angler net catch pike reel",
    "garden": "spring rose seed soil spade hedge tulip blossom lawn weed compost bud",
    "machines": "spring gear lever bolt piston valve axle engine screw motor cog steel",
    "paint": "brush canvas colour shade pigment easel red blue green pink palette",
    "craft": "glue scissors paper roll sticky tape ribbon string cord card fold",
    "office": "permit official form delay ministry licence clerk stamp rule queue",
    "kitchen": "potato soup hot cold oven salt onion boiled spoon butter turkey apple",
    "politics": "vote debate minister scandal party issue election tax policy reform",
}
# The first two are used away from the topics of their own words, as idioms are.
PHRASES = {
    "office": ["red tape"],
    "politics": ["hot potato", "tax reform"],
    "kitchen": ["onion soup", "boiled potato"],
    "craft": ["sticky tape", "paper roll"],
    "paint": ["pink shade", "blue pigment"],
    "music": ["piano concert"],
    "money": ["savings account"],
}

OPINIONS = {
    "positive": "good great lovely excellent wonderful pleasant superb delightful",
    "negative": "bad awful dreadful poor terrible nasty horrible disappointing",
}
THINGS = "room food service view breakfast bed pool garden coffee staff"

# Invented players: each one's nickname, and the words that fans use about them.
PLAYERS = {
    "en": {
        "Marlow": ("The Wall", "block defence rebound paint tall stops"),
        "Okafor": ("Rocket", "sprint fast break dunk speed transition"),
        "Lindqvist": ("Iceman", "clutch calm buzzer free throws finish"),
        "Tanaka": ("Professor", "assist pass vision tactics reads plan"),
        "Duarte": (None, "injury knee return rehab doctor bench"),
        "Petrov": (None, "contract trade agent salary rumour deal"),
    },
    "zh": {
        "林远山": ("铁塔", "盖帽 防守 篮板 内线 身高 力量"),
        "周小飞": ("火箭", "速度 快攻 扣篮 突破 奔跑 反击"),
        "陈思明": ("教授", "助攻 传球 视野 战术 组织 头脑"),
        "赵长河": (None, "受伤 膝盖 复出 医生 康复 替补"),
    },
}
CHATTER = {
    "en": "great tonight fans really love game",
    "zh": "今天 觉得 喜欢 比赛 球迷",
}


def entities(count, seed=0):
    """Records with `text` and `spans`. Some names may be of more than one kind."""
    rng, records = random.Random(seed), []
    for _ in range(count):
        text, spans = "", []
        for i, part in enumerate(re.split("[{}]", rng.choice(EVENTS))):
            piece = rng.choice(NAMES[part].split(", ")) if i % 2 else part
            if i % 2:
                start = len(text) + 4 * piece.startswith("the ")
                spans.append([start, len(text) + len(piece), part])
            text += piece
        records.append({"text": text[0].upper() + text[1:], "spans": spans})
    return records


def sentences(count, seed=0):
    """Docs with trees and roles. Some can be read in two ways."""
    rng, vocab, docs = random.Random(seed), Vocab(), []
    for _ in range(count):
        who, whom = rng.sample(NOUNS.split(), 2)
        verb, prop = rng.choice(VERBS.split()), rng.choice(list(PROPS))
        rows = [("The", 1, "det"), (who, 2, "nsubj"), (verb, 2, "ROOT")]
        rows += [("the", 4, "det"), (whom, 2, "obj")]
        roles = [[0, 2, "ARG0"], [3, 5, "ARG1"]]
        if rng.random() < 0.6:
            rows += [("with", 7, "case"), ("a", 7, "det")]
            if rng.random() < PROPS[prop]:
                rows.append((prop, 4, "nmod"))
                roles[1][1] = 8
            else:
                rows.append((prop, 2, "obl"))
                roles.append([5, 8, "ARGM-MNR"])
        if rng.random() < 0.4:
            roles.append([len(rows), len(rows) + 1, "ARGM-TMP"])
            rows.append((rng.choice(["today", "yesterday", "again"]), 2, "advmod"))
        words, heads, deps = map(list, zip(*rows, (".", 2, "punct"), strict=True))
        doc = Doc(vocab, words=words, heads=heads, deps=deps)
        doc._.frames = [Frame(doc[2:3], [Span(doc, *role) for role in roles])]
        docs.append(doc)
    return docs


def topical_texts(count, seed=0):
    """Each keeps to one topic. "bank", "bass" and "spring" belong to two."""
    rng, texts = random.Random(seed), []
    for topic in rng.choices(list(TOPICS), k=count):
        words = rng.choices(TOPICS[topic].split(), k=8)
        if topic in PHRASES and rng.random() < 0.5:
            words.insert(4, rng.choice(PHRASES[topic]))
        texts.append(" , ".join(words))
    return texts


def reviews(count, seed=0):
    """Records with `text` and `label`. One in twenty has the wrong label."""
    rng, records = random.Random(seed), []
    for _ in range(count):
        label, opposite = rng.sample(list(OPINIONS), 2)
        clauses = []
        for thing in rng.sample(THINGS.split(), 2):
            is_negated = rng.random() < 0.15
            word = rng.choice(OPINIONS[opposite if is_negated else label].split())
            clauses.append(f"the {thing} was {'not ' * is_negated}{word}")
        text = " and ".join(clauses).capitalize() + "."
        records.append(
            {"text": text, "label": label if rng.random() > 0.05 else opposite}
        )
    return records


def posts(lang="en", seed=0):
    """Records with `text` and `time`. Each player has a few weeks in the news."""
    rng, records = random.Random(seed), []
    for number, (name, (nickname, topic)) in enumerate(PLAYERS[lang].items()):
        for i in range(120):
            words = rng.sample(topic.split(), 3) + rng.sample(CHATTER[lang].split(), 2)
            rng.shuffle(words)
            words.insert(2, nickname if nickname and i % 3 == 0 else name)
            day = date(2024, 1, 1) + timedelta(abs(rng.gauss(20 + 18 * number, 8)))
            text = ("" if lang == "zh" else " ").join(words)
            records.append({"text": text, "time": day.isoformat()})
    return records


def players(lang="en"):
    """The nicknames, and the names that they may stand for."""
    return [nickname for nickname, _ in PLAYERS[lang].values() if nickname], [
        *PLAYERS[lang]
    ]

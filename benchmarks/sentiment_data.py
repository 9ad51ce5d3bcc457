"""The sentiment corpora and lexicons, as records with a text and a label."""

import csv
import gzip
import html
import random
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

Record = dict[str, str]

POLAR = ("positive", "negative")
LATER_TESTS = ("2014test", "2014sarcasm", "2015test", "2016test")

_BINARY = {"0": "negative", "1": "positive"}
_EMOTIONS = {"1": "negative", "2": "neutral", "3": "positive"}
_ESCAPE = re.compile(r"\\u([0-9a-f]{4})")
_NOT_WORDS = re.compile(r"https?://\S+|@\w+|\W+")


class Splits(NamedTuple):
    train: list[Record]
    dev: list[Record]
    test: list[Record]


def lines(data: Path, name: str, encoding: str = "utf-8") -> list[str]:
    path = data / "sentiment" / f"{name}.gz"
    with gzip.open(path, "rt", encoding=encoding, newline="\n") as file:
        return list(file)


def tweets(data: Path, name: str, labels: Iterable[str] = POLAR) -> list[Record]:
    """name: Of a SemEval file, such as "train" for 2013 or "2016test"."""
    folder = "semeval2014-2016" if name[0].isdigit() else "semeval2013"
    rows = (line.rstrip().split("\t") for line in lines(data, f"{folder}/{name}.tsv"))
    return [_record(_unescape(row[2]), row[1]) for row in rows if row[1] in labels]


def semeval(data: Path, labels: Iterable[str] = POLAR) -> Splits:
    train, dev, test = (tweets(data, name, labels) for name in Splits._fields)
    return Splits(untested(data, train), untested(data, dev), test)


def sentiment140(data: Path) -> list[Record]:
    rows = (line.split("\t") for line in lines(data, "sentiment140/train.tsv"))
    records = (_record(html.unescape(text), _BINARY[label]) for label, _, text in rows)
    return untested(data, records)


def sst2(data: Path) -> Splits:
    train, dev, test = (
        [_record(line[2:], _BINARY[line[0]]) for line in lines(data, f"sst2/{n}.txt")]
        for n in Splits._fields
    )
    return Splits(without(train, test), without(dev, test), test)


def hotels(data: Path) -> Splits:
    """The corpus has no splits: a seeded 70, 10 and 20 percent."""
    rows = csv.DictReader(lines(data, "chnsenticorp-hotel/ChnSentiCorp_htl_all.csv"))
    records = [_record(r["review"], _BINARY[r["label"]]) for r in rows if r["review"]]
    random.Random(0).shuffle(records)
    tenth = len(records) // 10
    test, dev = records[: 2 * tenth], records[2 * tenth : 3 * tenth]
    return Splits(without(records[3 * tenth :], test), without(dev, test), test)


def goemotions(data: Path, split: str) -> list[Record]:
    """The comments whose emotions all have one polarity."""
    rows = csv.reader(lines(data, f"goemotions/{split}.tsv"), delimiter="\t")
    return [_record(row[0], _EMOTIONS[row[1]]) for row in rows if row[1] in _EMOTIONS]


def dynasent(data: Path, split: str) -> list[Record]:
    rows = csv.DictReader(lines(data, f"dynasent/{split}.csv"))
    return [_record(row["sentence"], row["label"]) for row in rows]


def hu_liu(data: Path) -> dict[str, str]:
    """Each word's polarity. The three words that have both are left out."""
    positive, negative = (
        {
            line.strip()
            for line in lines(data, f"lexicon-hu-liu/{label}-words.txt", "latin-1")
            if line.strip() and not line.startswith(";")
        }
        for label in POLAR
    )
    return {w: POLAR[w in negative] for w in sorted(positive ^ negative)}


def mpqa(data: Path) -> dict[str, str]:
    """Each word's strength and polarity, such as "strongsubj_negative"."""
    entries = (
        dict(field.split("=", 1) for field in line.split() if "=" in field)
        for line in lines(data, "lexicon-mpqa/subjclueslen1-HLTEMNLP05.tff")
    )
    return {
        entry["word1"]: f"{entry['type']}_{entry['priorpolarity']}"
        for entry in entries
        if entry["priorpolarity"] in POLAR
    }


def vader_valences(data: Path) -> dict[str, float]:
    rows = (line.split("\t") for line in lines(data, "lexicon-vader/vader_lexicon.txt"))
    return {row[0]: float(row[1]) for row in rows}


def untested(data: Path, records: Iterable[Record]) -> list[Record]:
    """Those whose text is in none of the SemEval test sets."""
    return without(records, _all_test_tweets(data))


def without(records: Iterable[Record], test: Iterable[Record]) -> list[Record]:
    """Texts count as the same whatever their case, marks, links and user names."""
    taken = {_essence(record) for record in test}
    return [record for record in records if _essence(record) not in taken]


@cache
def _all_test_tweets(data: Path) -> list[Record]:
    labels = (*POLAR, "neutral")
    return [r for name in ("test", *LATER_TESTS) for r in tweets(data, name, labels)]


def _essence(record: Record) -> str:
    return _NOT_WORDS.sub("", record["text"]).lower()


def _record(text: str, label: str) -> Record:
    return {"text": text.strip(), "label": label}


def _unescape(text: str) -> str:
    """The files have been through CSV's quoting and JSON's escapes, some twice."""
    if text.startswith('"') and text.endswith('"'):
        text = text[1:-1]
    text = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)
    return html.unescape(re.sub(r'\\?"+', '"', text))

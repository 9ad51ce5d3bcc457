"""Milliseconds in a real JupyterLab and headless Chromium, both on this machine: from a
key or mouse event's own timestamp until the browser has drawn the last change that it
causes. Each row is the median of its events, and then the slowest, the first included.
The vectors are 100,000 of `en_core_web_lg`'s, 300 wide. The idioms are 50,000 word
pairs of Wikipedia, all in the list. The text is 10,000 words of it, typed into at its
end.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Any

import spacy

import spacy_deepnl
from spacy_deepnl.vectors.files import write_vectors
from spacy_deepnl.vectors.keyed import KeyedTable

from ..corpora import Corpus
from ..models import kept
from ..morph_sets import REDDIT
from ..report import Row, Target
from ..run import Run

if TYPE_CHECKING:
    from ..lab import Lab

LIMIT = Target("≤", 100)
VECTORS, IDIOMS, WORDS = 100_000, 50_000, 10_000
SLICE = Corpus("explored", "5 MB of Wikipedia", megabytes=5)
TYPED = " Ada left Rome."

# Waits until the kernel is idle and nothing has changed for a while.
_STOPWATCH = """(output) => {
  let start, drawn, changed;
  for (const type of ["keydown", "pointerup"]) {
    addEventListener(type, (event) => { start = changed = event.timeStamp; }, true);
  }
  new MutationObserver((changes) => {
    const isResult = ({ target }) =>
      (target.closest ? target : target.parentElement)?.closest(".deepnl");
    if (!changes.some(isResult)) return;
    changed = performance.now();
    requestAnimationFrame(() => setTimeout(() => { drawn = performance.now(); }));
  }).observe(output, {
    subtree: true, childList: true, attributes: true, characterData: true,
  });
  const { kernel } = jupyterapp.shell.currentWidget.sessionContext.session;
  window.latency = async () => {
    while (kernel.status !== "idle" || performance.now() - changed < 250) {
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
    return drawn > start ? drawn - start : null;
  };
}"""

Action = Callable[[], object]


class Session:
    """One explorer, open in the browser."""

    def __init__(self, lab: Lab, title: str, source: str) -> None:
        self.page, self.title = lab.page, title
        lab.run("import spacy\nfrom spacy_deepnl.widgets import *")
        start = time.perf_counter()
        self.output = lab.run(source)
        self.output.locator(".dn-explorer section").first.wait_for()
        self.opening = Row(
            f"{title}: seconds to load and open",
            time.perf_counter() - start,
            decimals=1,
        )
        self.page.wait_for_timeout(1500)
        self.output.evaluate(_STOPWATCH)

    def time(self, what: str, actions: Iterable[Action]) -> Iterator[Row]:
        """An event that changes no result is left out."""
        self.page.wait_for_timeout(300)  # for whatever set the scene
        times = []
        for action in actions:
            self.page.evaluate("latency()")
            action()
            times.append(self.page.evaluate("latency()"))
        times = list(filter(None, times))
        details = {"milliseconds": times}
        name = f"{self.title}: {what}"
        yield Row(name, median(times), target=LIMIT, decimals=0, details=details)
        yield Row(f"{name}, slowest", max(times), target=LIMIT, decimals=0)

    def keys(self, label: str, keys: Iterable[str]) -> list[Action]:
        """At the end of a field."""
        self.output.get_by_label(label, exact=True).press("Control+End")
        return [partial(self.page.keyboard.press, key) for key in keys]

    def clicks(self, selector: str, places: Iterable[int]) -> list[Action]:
        return [self.output.locator(selector).nth(place).click for place in places]

    def slides(self, *keys: str) -> list[Action]:
        self.output.get_by_role("slider").focus()
        return [partial(self.page.keyboard.press, key) for key in keys * 3]


@contextmanager
def session(run: Run, title: str, source: str) -> Iterator[Session]:
    from ..lab import open_lab  # only this suite needs Playwright

    with run.scratch() as folder, open_lab(folder) as lab:
        words = SLICE.raw(run).read_text("utf-8").split(" ")[:WORDS]
        (folder / "long.txt").write_text(" ".join(words), "utf-8")
        yield Session(lab, title, f"text = open('long.txt').read()\n{source}")


def annotations(run: Run) -> Iterator[Row]:
    with session(run, "Annotations", "AnnotationExplorer('spacy_deepnl', text)") as s:
        yield from s.time("typing", s.keys("Text", TYPED))
        yield from s.time("a word", s.clicks("[data-action=token]", range(6)))
        yield from s.time("the slider", s.slides("End", "Home"))
        yield from s.time("another page", s.clicks("[data-action=page]", [0] * 5))
        yield s.opening


def sentiment(run: Run) -> Iterator[Row]:
    with session(run, "Sentiment", "SentimentExplorer('spacy_deepnl', text)") as s:
        yield from s.time("typing", s.keys("Text", TYPED))
        yield s.opening


def vectors(run: Run) -> Iterator[Row]:
    def write(scratch: Path) -> Path:
        table = KeyedTable.read(spacy.load("en_core_web_lg"))
        counts = Counter(SLICE.raw(run).read_text("utf-8").lower().split())
        rows = sorted(range(len(table.words)), key=lambda i: -counts[table.words[i]])
        words = [table.words[row] for row in rows[:VECTORS]]
        write_vectors(scratch / "v.bin", words, table.data[rows[:VECTORS]])
        return scratch / "v.bin"

    path = kept(run, run.work / "corpora" / "explored.bin", write)
    source = f"VectorExplorer({str(path)!r}, sentiment='spacy_deepnl')"
    with session(run, "Vectors", source) as s:
        yield from s.time(
            "zooming the overview", s.clicks(".dn-zoom button", [0, 1] * 3)
        )
        yield from s.time("typing", s.keys("Word", ["b", "a", "n", "k", "e", "r", "s"]))
        word = s.output.get_by_label("Word", exact=True)
        word.fill("king")
        s.output.get_by_label("minus").fill("man")
        yield from s.time("an analogy", s.keys("plus", "woman"))
        s.clicks("[data-action=word]", [0])[0]()
        s.output.get_by_label("Colour").select_option("polarity")
        for which in ("one set", "two sets"):
            s.output.get_by_label("Compare").set_checked(which == "two sets")
            word.fill("good")
            neighbours = s.clicks("[data-action=word]", range(6))
            yield from s.time(f"{which}, a neighbour", neighbours)
            word.fill("a")
            keys = s.keys("Word", ["Backspace", "a"] * 3)
            yield from s.time(f"{which}, to the overview and back", keys)
        yield s.opening


def idioms(run: Run) -> Iterator[Row]:
    def find(scratch: Path) -> Path:
        words = SLICE.raw(run).read_text("utf-8").lower().split()
        stop_words = spacy.blank("en").Defaults.stop_words
        pairs = Counter(
            " ".join(pair)
            for pair in pairwise(words)
            if "".join(pair).isalpha() and stop_words.isdisjoint(pair)
        )
        phrases = [phrase for phrase, _ in pairs.most_common(IDIOMS)]
        options: Any = {"min_idiomaticity": 0, "dim": 16, "epochs": 1, "threads": 1}
        spacy_deepnl.find_idioms(
            SLICE.raw(run), scratch / "m", phrases=phrases, **options
        )
        return scratch / "m"

    path = kept(run, run.work / "ours" / "explored-idioms", find)
    with session(run, "Idioms", f"IdiomExplorer({str(path)!r}, text)") as s:
        yield from s.time("sorting", s.clicks("[data-action=sort]", [0, 0, 2, 3, 1]))
        yield from s.time("evidence", s.clicks("[data-action=phrase]", range(1, 7)))
        yield from s.time("rejecting", s.clicks("[data-action=reject]", range(6)))
        yield from s.time("typing a text", s.keys("Text", TYPED))
        yield from s.time("the slider", s.slides("End", "Home"))
        yield from s.time("searching", s.keys("Search", "state"))
        yield s.opening


def errors(run: Run) -> Iterator[Row]:
    gold = run.data / "tagging/ud_en_ewt/en_ewt-ud-dev.conllu.gz"
    with session(run, "Errors", f"ErrorExplorer('spacy_deepnl', {str(gold)!r})") as s:
        yield from s.time("a cell", s.clicks("[data-action=cell]", range(8)))
        yield from s.time("another task", s.keys("Task", ["ArrowDown", "ArrowUp"] * 2))
        yield s.opening


def senses(run: Run) -> Iterator[Row]:
    def train(scratch: Path) -> Path:
        options: Any = {"method": "senses", "epochs": 1, "sense_min_count": 30}
        spacy_deepnl.train_vectors(SLICE.raw(run), scratch / "m", threads=1, **options)
        return scratch / "m"

    path = kept(run, run.work / "ours" / "explored-senses", train)
    source = f"SenseExplorer({str(path)!r}, 'state', text, 'the state')"
    with session(run, "Senses", source) as s:
        yield from s.time("typing a text", s.keys("Sentence 1", TYPED))
        yield from s.time("typing a word", s.keys("Word", ["s", "Backspace"] * 3))
        yield s.opening


def morphs(run: Run) -> Iterator[Row]:
    path, posts = REDDIT.pipeline(run).path, REDDIT.file(run)
    with session(run, "Morphs", f"MorphExplorer({str(path)!r}, {str(posts)!r})") as s:
        yield from s.time("a candidate", s.clicks("[data-action=target]", range(1, 6)))
        yield from s.time("confirming", s.clicks("[data-action=confirm]", [1, 0] * 2))
        yield from s.time("another morph", s.keys("Morph", ["ArrowDown"] * 6))
        yield s.opening


CASES = {
    f"{case.__name__}-explorer": case
    for case in (annotations, sentiment, vectors, idioms, errors, senses, morphs)
}

import subprocess
import sys

import pytest
import spacy

import spacy_deepnl
from spacy_deepnl import explore, widgets


@pytest.mark.parametrize(
    ("name", "titles"),
    [
        ("vectors", ("Vectors", "Training")),
        ("senses", ("Senses", "Vectors", "Training")),
        ("idioms", ("Idioms", "Vectors")),
        ("morphs-zh", ("Morphs", "Annotations")),
    ],
)
def test_there_is_a_tab_for_each_ability(name, titles, pipelines):
    tabs = explore(pipelines / name)
    assert tabs.titles == titles
    assert getattr(tabs, titles[0].lower()) is tabs.children[0]


def test_the_static_page_has_every_tab_and_needs_nothing_else(samples, tmp_path):
    tabs = explore("spacy_deepnl", "Ada & <b>铁塔</b>", gold=samples.entities(10))
    tabs.to_html(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert {"Errors", "Annotations", "Sentiment", "Idioms"} <= set(tabs.titles)
    assert all(f"<h3>{title}</h3>" in page for title in tabs.titles)
    assert "铁塔" in page
    for absent in ("<b>铁", "<script", "<link", "src=", "url(http"):
        assert absent not in page


@pytest.mark.parametrize(
    "name", sorted({*widgets.__all__} - {"ErrorExplorer", "Explorer", "Explorers"})
)
def test_a_missing_component_gives_a_line(name):
    explorer = getattr(widgets, name)(spacy.blank("en"))
    assert " no " in explorer.message
    assert 'class="dn-note"' in explorer.to_html()
    assert explorer.table() == []


@pytest.mark.parametrize(
    "name", ["ner", "sentiment", "senses", "idiom_merger", "morph_resolver"]
)
def test_an_untrained_component_gives_a_line(name):
    nlp = spacy.blank("en")
    nlp.add_pipe(f"deepnl_{name}")
    assert all(explorer.message for explorer in explore(nlp).children)


def test_training_leaves_its_curves(samples):
    overrides = {"training.max_steps": 25, "training.eval_frequency": 10}
    nlp = spacy_deepnl.train("ner", samples.entities(60), overrides=overrides)
    rows = explore(nlp).training.table()
    losses = [row["value"] for row in rows if row["series"] == "loss"]
    scores = [row["value"] for row in rows if row["series"] == "dev score"]
    assert (len(losses), len(scores)) == (26, 4)
    assert 0 < losses[-1] < losses[0] / 2
    assert max(scores) == pytest.approx(nlp.meta["performance"]["ents_f"], abs=1e-3)


def test_without_the_extra_the_error_says_how_to_install_it():
    script = """
import sys
sys.modules["anywidget"] = None
from spacy_deepnl import *
print(explore.__name__)
explore()
"""
    result = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True
    )
    assert result.stdout == "explore\n"
    assert 'pip install ".[notebook]"' in result.stderr.splitlines()[-1]

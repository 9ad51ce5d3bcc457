"""Each explorer, driven in a real JupyterLab as a person would."""

import re

import pytest
import spacy
from playwright.sync_api import expect

EVIL = "<img/src=x/onerror=alert(1)>&amp;"
SLOW_START = "[anywidget] Failed to initialize model."
expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def ready(lab, pipelines, pytestconfig):
    lab.run(f"""
import pathlib, sys, spacy, spacy_deepnl
from spacy_deepnl.widgets import *
sys.path.append({str(pytestconfig.rootpath / "notebooks")!r})
import samples
folder, starter = pathlib.Path({str(pipelines)!r}), spacy.load("spacy_deepnl")
""")
    return lab


@pytest.fixture
def show(ready):
    """Opens an explorer as `it`. No script may fail, and no request may leave."""
    ready.errors.clear()
    yield lambda source: ready.run(f"it = {source}\nit")
    assert {*ready.errors} <= {SLOW_START}
    assert ready.page.locator(".jp-OutputArea img").count() == 0
    own = re.match(r"http://127\.0\.0\.1:\d+/", ready.page.url)[0]
    local = own, f"blob:{own}", "data:"
    assert [url for url in ready.requests if not url.startswith(local)] == []


def press(output, name, nth=0):
    output.get_by_role("button", name=name, exact=True).nth(nth).click()


def test_annotations(show, lab):
    output = show("AnnotationExplorer(starter, '')")
    expect(output).to_contain_text("Type or paste a text")
    output.get_by_label("Text").press_sequentially("Maria Jones moved to Chicago.")
    entities = output.locator(".dn-words mark")
    expect(entities).to_have_text([re.compile("PER"), re.compile("LOC")])
    expect(output.get_by_role("button")).to_have_count(6)

    press(output, "moved VERB")
    expect(output).to_contain_text("Alternatives for “moved”")
    expect(output.get_by_role("row").filter(has_text="VBD")).to_contain_text("%")
    for key in ("ArrowRight", "ArrowRight", "Enter"):
        lab.page.keyboard.press(key)
    expect(output).to_contain_text("Alternatives for “Chicago”")
    expect(output.get_by_role("button", name="Chicago")).to_be_focused()
    assert lab.ask("it.doc[it.token].text") == "Chicago"

    output.get_by_role("slider").press("End")
    expect(output).to_contain_text("2 of 2 entities hidden")
    expect(entities).to_have_count(0)
    assert lab.ask("[it.min_confidence, it.entities]") == [1, []]


def test_keys_work_the_controls_and_not_the_notebook(show, lab):
    output = show("AnnotationExplorer(starter, 'She moved')")
    output.get_by_label("Under words").press("ArrowDown")
    expect(output.get_by_role("button", name="moved VBD")).to_be_visible()
    # To JupyterLab, B adds a cell.
    for key in ("b", "Tab", "b", "ArrowRight", "Space"):
        lab.page.keyboard.press(key)
    expect(output).to_contain_text("Alternatives for “moved”")
    expect(lab.page.locator(".jp-Cell")).to_have_count(1)


def test_an_explorer_that_was_slow_to_load_still_follows(show, lab):
    lab.page.evaluate("""() => {
      const { timeout } = AbortSignal;
      AbortSignal.timeout = () => ({ addEventListener: (_, expire) => expire() });
      window.restore = () => void (AbortSignal.timeout = timeout);
    }""")
    try:
        output = show("SentimentExplorer(starter, 'lovely')")
        output.get_by_label("Text").fill("awful")
        expect(output.locator(".dn-text .dn-negative")).to_have_text("awful")
        assert SLOW_START in lab.errors
    finally:
        lab.page.evaluate("restore()")


def test_dollar_signs_in_the_static_form_are_no_formula(show):
    static = "SentimentExplorer(starter, 'From $5 to $9').to_html()"
    output = show(f"__import__('IPython').display.HTML({static} + '<p>$x$</p>')")
    expect(output.locator("p mjx-container")).to_have_count(1)
    expect(output.locator(".dn-text")).to_have_text("From $5 to $9")


def test_the_tree_and_the_roles(show):
    output = show("AnnotationExplorer(folder / 'roles', 'The dog saw the child.')")
    output.get_by_label("Text").fill("The baker chased the pilot.")
    expect(output.locator(".dn-frame mark")).to_have_text(
        ["The bakerARG0", "chasedV", "the pilotARG1"]
    )
    expect(output.locator(".displacy-label")).to_have_text(
        ["det", "nsubj", "det", "obj"]
    )
    press(output, "pilot")
    expect(output.locator(".dn-chosen")).to_have_text("obj")


def test_markup_stays_text(show):
    output = show("AnnotationExplorer(folder / 'ruler')")
    output.get_by_label("Text").fill(f"Ada <script> {EVIL}")
    expect(output.locator("mark")).to_have_text(f"Ada{EVIL}")
    expect(output.locator("script")).to_have_count(0)


def test_errors(show, lab):
    output = show("ErrorExplorer(starter, samples.entities(60), folder / 'ruler')")
    expect(output.get_by_role("columnheader", name="Difference")).to_be_visible()
    output.get_by_title("Gold PER, predicted (none)").last.click()
    expect(output).to_contain_text("Gold PER, predicted (none) by Second")
    expect(output).to_contain_text("Page 1 of")
    press(output, "Next")
    expect(output).to_contain_text("Page 2 of")
    examples = lab.ask("it.table()")
    assert {(row["gold"], row["Second"]) for row in examples} == {("PER", "(none)")}
    expect(output.locator("mark").first).to_have_text(examples[8]["text"])


def test_vectors(show, lab):
    output = show("VectorExplorer(folder / 'vectors', sentiment=starter)")
    output.get_by_label("Word", exact=True).press_sequentially("guit")
    expect(output).to_contain_text("“guit” has no vector")
    press(output, "guitar")
    expect(output).to_contain_text("Nearest to guitar")
    expect(output.get_by_role("button", name=EVIL, exact=True)).to_be_visible()

    chart = output.locator(".dn-map").first
    expect(points := chart.locator(".mark-symbol path")).to_have_count(61)
    for key in "++++":
        chart.press(key)
    expect(points).not_to_have_count(61)
    press(output, "Show all")
    expect(points).to_have_count(61)
    label = chart.locator("text").nth(3)
    word = label.text_content()
    label.click()
    expect(output).to_contain_text(f"Nearest to {word}")
    assert lab.ask("it.word") == word

    output.get_by_label("minus").fill("piano")
    expect(output).to_contain_text("An analogy takes three words")
    output.get_by_label("plus").fill("rose")
    expect(output).to_contain_text("piano + rose")
    output.get_by_label("Colour").select_option("polarity")
    expect(output).to_contain_text("▲ positive")
    output.get_by_label("Compare").check()
    expect(output).to_contain_text("Sentiment: Nearest to")
    expect(output.locator(".dn-map:visible")).to_have_count(2)
    lab.page.set_viewport_size({"width": 1000, "height": 1300})
    expect(chart.locator("svg")).to_have_attribute("width", re.compile(r"^[34]\d\d$"))
    expect(chart.locator("text").nth(5)).to_be_visible()


def test_sentiment_in_both_themes(show, lab):
    output = show("spacy_deepnl.explore(starter)")
    output.get_by_role("tab", name="Sentiment").click()
    output.locator("textarea:visible").fill("An awful film with lovely music")
    text = output.locator(".dn-text:visible")
    expect(text.locator(".dn-negative", has_text="awful")).to_be_visible()
    expect(text.locator(".dn-positive", has_text="lovely")).to_be_visible()
    expect(output).to_contain_text(f"{lab.ask('it.sentiment.scores')['positive']:.1%}")

    def brightness():
        colour = text.evaluate("text => getComputedStyle(text).color")
        return int(re.search(r"\d+", colour)[0])

    assert brightness() < 60
    lab.set_theme("Dark")
    assert brightness() > 200


def test_senses(show, lab):
    output = show("SenseExplorer(folder / 'senses')")
    expect(output).to_contain_text("Different senses")
    output.get_by_label("Sentence 2").fill("The bank took my deposit and savings")
    expect(output).to_contain_text("The same sense")
    first, second = lab.ask("it.table()")
    assert first["sense"] == second["sense"]
    expect(
        output.locator(".dn-chip", has_text=second["words"][0]).first
    ).to_be_visible()
    output.get_by_label("Word").fill("bas")
    expect(output).to_contain_text("“bas” has no senses")
    press(output, "bass")
    expect(output.get_by_role("cell", name=EVIL, exact=True)).to_be_visible()
    expect(output).to_contain_text("Type a sentence that has the word “bass”")


def test_idioms(show, lab, tmp_path):
    output = show("IdiomExplorer(folder / 'idioms', 'Red tape and onion soup')")
    merged = output.locator("section", has_text="After").locator("mark")
    expect(merged).to_have_text(["Red tape"])
    output.get_by_role("slider").press("Home")
    expect(merged).to_have_text(["Red tape", "onion soup"])
    press(output, "Phrase")
    expect(output.locator("[data-action=phrase]").first).to_have_text(f"a {EVIL} b")

    output.get_by_label("Search").fill("onion s")
    press(output, "onion soup")
    expect(output).to_contain_text("By its variants")
    expect(output.locator("[data-action=reject]")).to_have_count(1)
    press(output, "Reject")
    expect(merged).to_have_text(["Red tape"])
    output.get_by_label("File").fill(str(tmp_path / "list.csv"))
    press(output, "Save list")
    expect(output).to_contain_text("Saved")
    saved = (tmp_path / "list.csv").read_text("utf-8")
    assert "sticky tape" in saved
    assert "onion soup" not in saved
    assert lab.ask("it.rejected") == ["onion soup"]


def test_morphs_in_chinese(show, tmp_path):
    output = show("MorphExplorer(folder / 'morphs-zh', samples.posts('zh'))")
    output.get_by_label("Morph").select_option("火箭")
    expect(output).to_contain_text("Why 周小飞")
    expect(output.locator(".dn-chip", has_text="快攻")).to_be_visible()
    expect(output.locator(".dn-chart .mark-line path")).to_have_count(2)
    expect(output.locator("mark", has_text="火箭")).to_have_count(3)

    press(output.get_by_role("row", name="周小飞").first, "Reject")
    expect(output).to_contain_text("Rejected; click to undo: 周小飞")
    expect(output).not_to_contain_text("Why 周小飞")
    press(output, "周小飞")
    expect(output).to_contain_text("Why 周小飞")

    press(output, "赵长河")
    expect(output).to_contain_text("Posts with 赵长河")
    press(output.get_by_role("row", name=re.compile("赵长河.*Confirm")), "Confirm")
    expect(output.get_by_role("row").first).to_contain_text("Confirmed")
    output.get_by_label("Folder").fill(str(tmp_path / "new"))
    press(output, "Save pipeline")
    expect(output).to_contain_text("Saved to")
    resolver = spacy.load(tmp_path / "new").get_pipe("deepnl_morph_resolver")
    assert resolver.resolve("火箭") == ("赵长河", 1)


def test_curves_are_drawn_while_training(ready):
    output = ready.run("")
    ready.start("""
overrides = {"training.max_steps": 10**6, "training.patience": 0}
spacy_deepnl.train("ner", samples.entities(50), overrides=overrides)
""")
    try:
        lines = output.locator(".dn-chart .mark-line path")
        expect(lines).to_have_count(2)
        expect(lines.first).not_to_have_attribute("d", lines.first.get_attribute("d"))
        expect(output).to_contain_text("dev score")
    finally:
        ready.interrupt()

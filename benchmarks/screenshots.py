"""`python -m benchmarks.screenshots`: retake the explorers' pictures in docs/images."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Locator

from .lab import Lab, open_lab

ROOT = Path(__file__).parents[1]
SENTENCE = "Maria Jones sold her bakery in Chicago to the Red Cross."
STYLE = """
body { --jp-ui-font-family: 'Liberation Sans', Arial, sans-serif; }
.jp-OutputArea-output > .dn-explorer { padding: 12px !important; }
"""


def annotations(lab: Lab) -> Locator:
    output = lab.run(f"spacy_deepnl.explore(nlp, {SENTENCE!r})")
    output.get_by_role("button", name="Cross").click()
    output.get_by_text("Alternatives for").wait_for()
    return output.locator(".widget-tab")


def vectors(lab: Lab) -> Locator:
    output = lab.run("VectorExplorer(nlp, word='good')")
    output.get_by_label("Colour").select_option("polarity")
    output.get_by_label("Compare").check()
    output.get_by_text("Sentiment: Nearest").wait_for()
    return output.locator(".dn-explorer")


def morphs(lab: Lab) -> Locator:
    lab.set_theme("Dark")
    lab.run("""
posts, (morphs, names) = samples.posts("zh"), samples.players("zh")
zh = spacy_deepnl.resolve_morphs(posts, morphs=morphs, candidates=names, lang="zh")
""")
    output = lab.run("MorphExplorer(zh, posts)")
    output.get_by_label("Morph").select_option("火箭")
    output.get_by_text("Posts with 火箭").wait_for()
    return output.locator(".dn-explorer")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pipeline", default="spacy_deepnl", help="one with vectors")
    pipeline = parser.parse_args().pipeline
    pipeline = (
        str(Path(pipeline).resolve()) if Path(pipeline, "vocab").exists() else pipeline
    )
    with TemporaryDirectory() as folder, open_lab(Path(folder), 1130, scale=2) as lab:
        lab.page.add_style_tag(content=STYLE)
        lab.run(f"""
import sys, spacy, spacy_deepnl
from spacy_deepnl.widgets import *
sys.path.append({str(ROOT / "notebooks")!r})
import samples
nlp = spacy.load({pipeline!r})
""")
        for scene in (annotations, vectors, morphs):
            subject = scene(lab)
            lab.page.mouse.move(0, 0)
            lab.page.wait_for_timeout(1500)  # for the charts
            subject.screenshot(path=ROOT / "docs" / "images" / f"{scene.__name__}.png")


if __name__ == "__main__":
    main()

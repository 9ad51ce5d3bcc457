"""`deepnl demo`"""

import click

from spacy_deepnl.cli.tables import print_table
lazy from spacy_deepnl.workflows import demo as workflow


@click.command()
@click.argument("words", metavar="[TEXT]", nargs=-1)
def demo(words: tuple[str, ...]) -> None:
    """Tag a text with the starter pipeline."""
    rows = [
        [
            *(row[key] or "" for key in ("word", "pos", "tag", "entity")),
            "" if row["confidence"] is None else f"{row['confidence']:.2f}",
        ]
        for row in workflow.demo(" ".join(words) if words else workflow.EXAMPLE)
    ]
    print_table(["Word", "POS", "Tag", "Entity", "Confidence"], rows, "llllr")

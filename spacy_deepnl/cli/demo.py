"""`deepnl demo`"""

import click

from spacy_deepnl.cli.tables import print_table


@click.command()
@click.argument("words", metavar="[TEXT]", nargs=-1)
def demo(words: tuple[str, ...]) -> None:
    """Tag a text with the starter pipeline."""
    from spacy_deepnl.workflows.demo import EXAMPLE, demo

    rows = [
        [
            *(row[key] or "" for key in ("word", "pos", "tag", "entity")),
            "" if row["confidence"] is None else f"{row['confidence']:.2f}",
        ]
        for row in demo(" ".join(words) if words else EXAMPLE)
    ]
    print_table(["Word", "POS", "Tag", "Entity", "Confidence"], rows, "llllr")

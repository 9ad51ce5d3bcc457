"""`deepnl demo`: the starter pipeline on one text."""

from typing import Any

from spacy_deepnl.workflows.annotate import annotate

EXAMPLE = "Ada Lovelace wrote to Charles Babbage from London about the Royal Society."


def demo(text: str = EXAMPLE) -> list[dict[str, Any]]:
    """A row for each word: its tags, and the label and confidence of its entity."""
    (record,) = annotate("spacy_deepnl", [text])
    entity_at = {i: e for e in record["ents"] for i in range(e["start"], e["end"])}
    columns = (
        record.get(f"token_{key}", []) for key in ("text", "start", "pos", "tag")
    )
    return [
        {
            "word": word,
            "pos": pos,
            "tag": tag,
            "entity": entity_at.get(start, {}).get("label"),
            "confidence": entity_at.get(start, {}).get("confidence"),
        }
        for word, start, pos, tag in zip(*columns, strict=False)
        if not word.isspace()
    ]

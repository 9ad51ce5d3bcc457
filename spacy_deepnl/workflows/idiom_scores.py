"""The row that `deepnl evaluate` gives for idioms."""

from spacy.language import Language
from spacy.tokens import Doc

from spacy_deepnl.corpus.examples import make_example
from spacy_deepnl.files import InputError
from spacy_deepnl.pipeline.idiom_gold import count_idioms
from spacy_deepnl.pipeline.idiom_merger import find_merger
from spacy_deepnl.workflows.scoring import Row, predict

IDIOMS = "idioms"


def idiom_scores(
    nlp: Language, gold: list[Doc], task: str | None, raw_text: bool
) -> list[Row]:
    """No row unless the pipeline has a merger and the gold has its span group."""
    merger = find_merger(nlp) if task in (None, IDIOMS) else None
    docs = [doc for doc in gold if merger is not None and merger.spans_key in doc.spans]
    if merger is None or not docs:
        if task == IDIOMS:
            raise InputError(
                "nothing to score: idioms need a pipeline with a deepnl_idiom_merger, "
                "and .spacy files or Docs that have its span group"
            )
        return []
    examples = [make_example(doc, nlp, gold_tokens=not raw_text) for doc in docs]
    counts = count_idioms(predict(nlp, examples), merger.spans_key)
    return [
        {
            "task": IDIOMS,
            "label": None,
            "metric": "f1",
            "score": counts.fscore,
            "precision": counts.precision,
            "recall": counts.recall,
            "support": counts.tp + counts.fn,
        }
    ]

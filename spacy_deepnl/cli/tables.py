"""Tables for the terminal."""

import json
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any

import click
lazy from wasabi.tables import table

lazy from spacy_deepnl.render.rows import check_table_name, write_rows

Row = Mapping[str, Any]
Rows = Sequence[Row]

_WORDS_SHOWN = 8
_METRICS = {"accuracy": "accuracy", "f1": "F1", "macro_f1": "macro-F1"}
_TITLES = {
    "pos": "Universal POS",
    "tag": "Tags",
    "ner": "Entities",
    "sentiment": "Sentiment",
    "idioms": "Idioms",
}


def print_table(
    header: Sequence[str], rows: Sequence[Sequence[str]], aligns: str
) -> None:
    """aligns: "l" or "r" for each column."""
    sides: Any = list(aligns)
    text = table(rows, header=header, divider=True, aligns=sides, max_col=80)
    click.echo("\n".join(line.rstrip() for line in text.strip("\n").splitlines()))


def print_scores(scores: Iterable[Row]) -> None:
    """Each task's labels, and under them its total, where the eye comes to rest."""
    for task, group in groupby(scores, lambda row: row["task"]):
        if task == "morphs":
            _print_morph_scores(list(group))
            continue
        if task == "parser":
            _print_tree_scores(list(group))
            continue
        if task == "srl":
            _print_role_scores(list(group))
            continue
        if task not in _TITLES:
            _print_word_scores(task, list(group))
            continue
        total, *labels = group
        _print_labels(_TITLES[task], [*labels, {**total, "label": "(all)"}])
        summary = f"{_TITLES[task]} {_METRICS[total['metric']]}: {total['score']:.2%}"
        if "accuracy" in total:
            summary += f", accuracy: {total['accuracy']:.2%}"
        click.secho(f"\n{summary}\n", bold=True)


def _print_labels(title: str, scores: Rows) -> None:
    rows = [
        [
            row["label"],
            *(f"{100 * row[key]:.2f}" for key in ("precision", "recall", "score")),
            f"{row['support']:,}",
        ]
        for row in scores
    ]
    print_table([title, "Precision", "Recall", "F1", "Gold"], rows, "lrrrr")


def _print_tree_scores(scores: Rows) -> None:
    _print_labels("Dependencies", [row for row in scores if row["label"]])
    total = {row["metric"]: f"{row['score']:.2%}" for row in scores if not row["label"]}
    conll = f"LAS: {total['conll_las']}, UAS: {total['conll_uas']}"
    click.echo(f"\nAs in CoNLL 2018, with punctuation and without subtypes: {conll}")
    summary = f"LAS: {total['las']}, UAS: {total['uas']}"
    if "sentence_f1" in total:
        summary += f", sentence F1: {total['sentence_f1']}"
    click.secho(f"{summary}\n", bold=True)


def _print_role_scores(scores: Rows) -> None:
    given, found, predicates, *roles = scores
    _print_labels("Roles", [*roles, {**given, "label": "(all)"}])
    click.echo(f"\nPredicate F1: {predicates['score']:.2%}")
    summary = f"{given['score']:.2%}, with predicted ones: {found['score']:.2%}"
    click.secho(f"Argument F1 with gold predicates: {summary}\n", bold=True)


def _print_word_scores(task: str, scores: Rows) -> None:
    """A line for each similarity file; a table for each analogy file."""

    def cells(name: str, row: Row, score_format: str) -> list[str]:
        score = "-" if row["score"] is None else format(row["score"], score_format)
        covered = f"{row['covered']:,} of {row['support']:,}"
        return [name, score, covered, f"{row['coverage']:.1%}"]

    if task == "senses":
        rows = [
            cells(f"{os.path.basename(row['file'])} ({row['metric']})", row, ".3f")
            for row in scores
        ]
        print_table(["Senses", "Score", "Rows", "Coverage"], rows, "lrrr")
        return
    if task == "similarity":
        rows = [cells(os.path.basename(row["file"]), row, ".3f") for row in scores]
        print_table(["Similarity", "Spearman", "Pairs", "Coverage"], rows, "lrrr")
        click.echo()
        return
    for file, (total, *sections) in groupby(scores, lambda row: row["file"]):
        rows = [
            cells(row["label"] or "(all)", row, ".2%") for row in [*sections, total]
        ]
        header = [os.path.basename(file), "Accuracy", "Questions", "Coverage"]
        print_table(header, rows, "lrrr")
        click.echo()


def _print_morph_scores(scores: Rows) -> None:
    rows = [
        [
            row["metric"].replace("_", " "),
            "-" if row["score"] is None else f"{100 * row['score']:.2f}",
            f"{row['correct']:,} of {row['support']:,}",
        ]
        for row in scores
    ]
    print_table(["Morphs", "Score", "Count"], rows, "lrr")


def print_neighbours(neighbours: Rows) -> None:
    for query, group in groupby(neighbours, lambda row: row["query"]):
        rows = [[_shown(row["word"]), f"{row['similarity']:.3f}"] for row in group]
        print_table([_shown(query), "Similarity"], rows, "lr")
        click.echo()


def print_clusters(words: Rows) -> None:
    clusters = defaultdict(list)
    for row in words:
        clusters[row["cluster"]].append(row["word"])
    rows = [
        [str(number), f"{len(names):,}", " ".join(map(_shown, names[:_WORDS_SHOWN]))]
        for number, names in clusters.items()
    ]
    print_table(["Cluster", "Size", "First words"], rows, "rrl")


def _shown(word: str) -> str:
    """Vectors have keys such as a line break, which a terminal would act on."""
    return word if word.isprintable() and word.strip() else repr(word)


def _check_output(ctx: click.Context, _: click.Parameter, path: str | None) -> Any:
    if path is not None:
        check_table_name(path)
    return path


json_output = click.option(
    "--json", "as_json", is_flag=True, help="Print the rows as JSON."
)


def table_output[F: Callable[..., Any]](command: F) -> F:
    """The options that `deliver` serves."""
    return click.option(
        "-o",
        "--output",
        metavar="FILE",
        callback=_check_output,
        help="Save the rows as .csv, .tsv or .jsonl.",
    )(json_output(command))


def deliver(
    rows: Rows, show: Callable[[Rows], None], as_json: bool, output: str | None = None
) -> None:
    """Save the rows if asked to, and print them as JSON or else with `show`."""
    if output is not None:
        write_rows(output, rows)
    if as_json:
        click.echo(json.dumps(rows, indent=2))
    else:
        show(rows)

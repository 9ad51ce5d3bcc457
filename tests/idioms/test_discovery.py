import csv
import math
import random
import shutil
from collections import Counter
from itertools import pairwise

import numpy
import pandas
import pytest
import spacy
from click.testing import CliRunner

from spacy_deepnl import InputError, find_idioms
from spacy_deepnl.cli.main import main
from spacy_deepnl.corpus.passages import PassageReader
from spacy_deepnl.corpus.tokens import TokenCorpus
from spacy_deepnl.idioms.collocations import Pass, find_collocations
from spacy_deepnl.idioms.language_model import count_and_score
from spacy_deepnl.idioms.ngrams import pad
from spacy_deepnl.idioms.settings import PAPER_TOKENS, IdiomSettings
from spacy_deepnl.idioms.text import Text
from spacy_deepnl.idioms.variants import Variants
from spacy_deepnl.kernels import add_contexts, padded_table

LOG = [("new york hotels", 900), ("new york weather", 700), ("paris hotels", 800)]
LOG += [("cheap hotels", 900), ("paris weather", 500), ("new shoes", 1), ("york", 5)]
LOG += [(f"word{i}", 300) for i in range(20)]


def read(texts, **columns):
    passages = PassageReader(**columns).read(texts)
    return Text(TokenCorpus(passages, spacy.blank("en"), pretokenized=True))


def collocations(text, passes, connectors=()):
    found = find_collocations(text, passes, connectors)
    return {" ".join(text.words[i] for i in p): score for p, score in found.items()}


def rows_of(nlp):
    return {row["phrase"]: row for row in nlp.get_pipe("idioms").table}


def test_the_score_is_the_papers_with_weights_and_across_blocks(monkeypatch):
    monkeypatch.setattr("spacy_deepnl.idioms.text.BLOCK_TOKENS", 64)
    rng = random.Random(0)
    records = [
        (rng.choices("abcde", k=rng.randrange(1, 9)), rng.randrange(4))
        for _ in range(99)
    ]
    words, pairs = Counter(), Counter()
    for tokens, count in records:
        words.update(tokens * count)
        pairs.update([*map(" ".join, pairwise(tokens))] * count)
    scores = {
        p: words.total() * (n - 2) / words[p[0]] / words[p[-1]]
        for p, n in pairs.items()
    }
    expected = {p: s for p, s in scores.items() if s >= 0.7 and pairs[p] >= 20}
    text = read([{"text": t, "n": n} for t, n in records], count_column="n")
    assert 0 < len(expected) < len(scores)
    assert collocations(text, [Pass(0.7, 20, 2)]) == pytest.approx(expected)


def test_passes_and_connectors():
    text = read(["Bank of the West fund , of the", "x 7 y", *"abcdefg"] * 5)
    once = collocations(text, [Pass(2, 5, 0)], ["of", "the"])
    assert set(once) == {"bank of the west", "west fund"}
    twice = collocations(text, [Pass(2, 5, 0)] * 2, ["of", "the"])
    assert set(twice) == {*once, "bank of the west fund"}


def test_defaults_reach_the_papers_values():
    passes = IdiomSettings(passes=3).passes_for(PAPER_TOKENS)
    assert [(p.threshold, p.min_count) for p in passes] == [
        (500, 80),
        (300, 40),
        (300, 40),
    ]
    assert IdiomSettings().passes_for(10**7)[0].threshold < 100


def test_the_language_model():
    text = read(["a b c", "a b d", "b c"])
    a, b, c = (text.numbers[word] for word in "abc")
    counts, scores = count_and_score(
        text, pad([(a, b, c), (b, c), (c, len(text.words))])
    )
    assert counts.tolist() == [1, 2, 0]
    b_after_a, c_after_b = (2 + 100 * 4 / 14) / 102, (2 + 100 * 3 / 14) / 103
    expected = math.log10(b_after_a * (1 + 10 * c_after_b) / 12) / 2
    assert scores[:2] == pytest.approx([expected, math.log10(c_after_b)])


def test_the_papers_verdict():
    counts, chances = numpy.array([[0, 1, 3, 30], [-1, -5, -2, -2]], float)
    variants = Variants(numpy.arange(4), None, None, counts, chances)
    assert variants.verdicts(numpy.full(4, 10), -3).tolist() == [0, 0, 1, 2]


def test_the_context_kernel():
    rng = numpy.random.default_rng(0)
    table, sums = padded_table(9, 20), padded_table(3, 20)
    table[:, :20] = rng.normal(size=(9, 20))
    rows = rng.integers(-2, 9, 60).astype("int32")
    uses = numpy.array([(i, i + 2, i % 3) for i in range(59)], "int32")
    add_contexts(table, rows, uses, 4, sums)
    expected = numpy.zeros(sums.shape)
    for start, end, target in uses:
        sides = rows[:start][::-1][:4], rows[end:][:4]
        near = numpy.concatenate([s[numpy.cumsum(s == -2) == 0] for s in sides])
        context = table[near[near >= 0]].sum(axis=0)
        expected[target] += context / (numpy.linalg.norm(context) or 1)
    numpy.testing.assert_allclose(sums, expected, atol=1e-4)
    with pytest.raises(IndexError):
        add_contexts(table, rows, uses + 5, 4, sums)


def test_the_idiom_comes_first_and_the_name_last(found, lines):
    nlp = spacy.load(found)
    rows = rows_of(nlp)
    assert next(iter(rows)) == "red tape"
    assert rows["red tape"]["type"] == "non-compositional"
    assert rows["red tape"]["count"] == sum(line.count("red tape") for line in lines)
    assert (rows["new york"]["idiomaticity"], rows["new york"]["type"]) == (
        0,
        "collocation",
    )
    assert "pip of the plum" in rows
    assert [t.text for t in nlp("red tape, apple juice")] == [
        "red tape",
        ",",
        "apple",
        "juice",
    ]
    assert list(pandas.read_csv(found / "idioms.tsv", sep="\t").phrase) == list(rows)


def test_quotation_marks_are_evidence(find, lines):
    quoted = [line.replace("pink shade", "“pink shade,”") for line in lines[:500]]
    phrases = ["pink shade", "sticky paper"]
    plain, marked = (
        rows_of(find(text, phrases=phrases, epochs=2))["pink shade"]
        for text in (lines, quoted + lines[500:])
    )
    uses = sum(line.count("“") for line in quoted)
    assert marked["quoted_share"] == pytest.approx(uses / marked["count"], abs=1e-4)
    assert plain["quoted_share"] == 0
    assert marked["idiomaticity"] > plain["idiomaticity"]


def test_a_contraction_is_no_idiom(find, lines):
    row = rows_of(find([line.replace("red tape", "cant") for line in lines], epochs=1))
    assert (row["ca nt"]["type"], row["ca nt"]["idiomaticity"]) == ("ungrammatical", 0)


def test_prose_makes_units_only_of_fixed_collocations(find, monkeypatch):
    monkeypatch.setattr("spacy_deepnl.idioms.units.ENOUGH_TOKENS", 0)
    rng = random.Random(0)
    filler = [f"word{i}" for i in range(20)]
    phrases = ["credit card", "New York", "check out", "very good", "very tall"]
    phrases += ["very , very , very , very"]
    texts = [
        " , ".join([*rng.sample(filler, 3), phrase, *rng.sample(filler, 3)])
        for phrase in [*phrases * 40, "checked out"]
    ]
    pipe = find(texts, epochs=1, min_idiomaticity=1).get_pipe("idioms")
    assert "very good" in {row["phrase"] for row in pipe.table}
    assert pipe.segment("checked out very good credit card new york") == [
        "checked out",
        "very",
        "good",
        "credit card",
        "new york",
    ]


def test_the_evidence_can_be_read_back(found, lines):
    pipe = spacy.load(found).get_pipe("idioms")
    evidence = pipe.evidence("Apple Juice")
    variants = evidence["variants"]
    assert sum(v["count"] for v in variants) == evidence["variant_count"] > 0
    assert (
        max(v["log_probability"] for v in variants)
        == evidence["variant_log_probability"]
    )
    pairs = Counter(
        " ".join(p) for line in lines for p in pairwise(line.lower().split())
    )
    assert [v["count"] for v in variants] == [pairs[v["variant"]] for v in variants]
    with pytest.raises(InputError, match="--phrases"):
        pipe.evidence("never seen")


def test_given_phrases_are_all_scored_and_stay_text(find, lines, tmp_path):
    phrases = ["red tape", "=1+1 tape", "blue cord", "unheard words", "red", "tape and"]
    find([*lines, "glue tape and"], tmp_path / "out", phrases=phrases)
    with (tmp_path / "out" / "idioms.tsv").open() as file:
        rows = {row["phrase"]: row for row in csv.DictReader(file, delimiter="\t")}
    assert set(rows) == {"'=1+1 tape", *phrases} - {"=1+1 tape"}
    assert all(0 <= float(row["idiomaticity"]) <= 1 for row in rows.values())
    assert (rows["unheard words"]["count"], rows["tape and"]["type"]) == (
        "0",
        "ungrammatical",
    )
    pipe = spacy.blank("en").add_pipe("deepnl_idiom_merger")
    pipe.add_idioms(tmp_path / "out" / "idioms.tsv")
    assert list(pipe.idioms) == ["red tape"]


def test_segments(found):
    pipe = spacy.load(found).get_pipe("idioms")
    pipe.add_idioms(["spill the beans"])
    assert pipe.segment("new york hotels") == ["new york", "hotels"]
    assert pipe.segment(" Who's spilling the beans  on apple juice ") == [
        "Who's",
        "spilling the beans",
        "on",
        "apple juice",
    ]
    assert pipe.segment("") == pipe.segment(" ") == []


def test_the_command_learns_from_a_query_log(tmp_path):
    log = tmp_path / "log.csv"
    log.write_text("query;n\n" + "".join(f"{query};{n}\n" for query, n in LOG))
    arguments = [
        "idioms",
        str(log),
        "-o",
        str(tmp_path / "out"),
        "--text-column",
        "query",
    ]
    for _ in range(2):  # the second run replaces the first
        result = CliRunner().invoke(main, [*arguments, "--count-column", "n"])
        assert result.exit_code == 0, result.output
    assert "too small to judge idioms" in result.stderr
    assert "new york" in result.stdout
    pipe = spacy.load(tmp_path / "out").get_pipe("idioms")
    assert pipe.segment("new york hotels") == ["new york", "hotels"]
    log.write_text("query;n\nnew york;1,200\nparis;many\n")
    result = CliRunner().invoke(main, [*arguments, "--count-column", "n"])
    assert "log.csv:3: found the count 'many'" in result.stderr


def test_a_corpus_too_small_to_judge(tmp_path):
    with pytest.raises(InputError, match="too small to judge"):
        find_idioms(["So much red tape."], tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_base_keeps_its_components_and_is_not_overwritten(
    find, lines, trained_folder
):
    nlp = find(lines, base=trained_folder)
    assert nlp.pipe_names == ["tagger", "pos", "ner", "idioms"]
    assert nlp.vocab.vectors.size == 0


@pytest.mark.parametrize(
    "options",
    [{"passes": 0}, {"threshold": [5, -1]}, {"connectors": "of"}, {"phrases": []}],
)
def test_bad_settings(options):
    with pytest.raises(InputError, match=next(iter(options))):
        find_idioms(["text"], **options)


def test_other_languages_take_connectors_from_their_stop_words(find, lines):
    texts = [line.replace("of the", "van de") for line in lines] + ["van", "de"] * 400
    assert {"red tape", "pip van de plum"} <= set(rows_of(find(texts, lang="nl")))


def test_a_count_column_is_never_ignored(find, tmp_path):
    log = tmp_path / "log.txt"
    log.write_text("".join(f"{query}\t{n}\n" for query, n in LOG))
    for corpus in (log, [["new", "york"]]):
        with pytest.raises(InputError, match="a table for --count-column"):
            find(corpus, count_column=2)
    rows = rows_of(find(log, text_column=1, count_column=2))
    assert rows["new york"]["count"] == 1600


def test_whole_queries_are_units():
    units = ["first aid", "side effects", "billy joel", "iphone 15", "top gun"]
    log = [*LOG, *((unit, 300) for unit in units), ("hotels 15", 1)]
    log += [(f"{unit} word{i}", 9) for unit in units for i in range(20)]
    rows = [{"text": query, "n": n} for query, n in log]
    pipe = find_idioms(rows, count_column="n", dim=16, threads=1).get_pipe("idioms")
    assert [pipe.segment(f"{unit} tips")[0] for unit in units] == units
    assert pipe.segment("hotels 15") == ["hotels", "15"]


@pytest.mark.parametrize(
    "extend",
    [
        lambda pipe: pipe.add_idioms(["kick the bucket"]),
        lambda pipe: pipe.add_forms({"tape": ["tapez"]}),
        lambda pipe: pipe.cfg.update(trained=True),
    ],
)
def test_a_rerun_spares_what_was_added_since(find, found, lines, tmp_path, extend):
    folder = shutil.copytree(found, tmp_path / "found")
    find(lines[:500], folder, epochs=1)
    nlp = spacy.load(folder)
    extend(nlp.get_pipe("idioms"))
    nlp.to_disk(folder)
    with pytest.raises(InputError, match="--base"):
        find(lines, folder)

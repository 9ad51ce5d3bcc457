import pytest

from spacy_deepnl.files import InputError


def conllu(text):
    """Write CoNLL-U with spaces, which are easier to read than tabs."""
    lines = text.splitlines()
    return "\n".join(s if s[:1] == "#" else "\t".join(s.split()) for s in lines)


TREEBANK = conllu("""\
# newdoc id = a
# text = Zoë can't.
1   Zoë   Zoë PROPN NNP Number=Sing              2 nsubj  _ name=B-PER
2-3 can't _   _     _   _                        _ _      _ SpaceAfter=No
2   ca    can AUX   MD  VerbForm=Fin|Mood=Ind    0 root   _ _
3   n't   not PART  RB  _                        2 advmod _ _
3.1 go    go  VERB  VB  _                        _ _      _ _
4   .     .   PUNCT _   _                        2 punct  _ _

1-2 della _   _     _   _ _ _ _ _
1   di    _   ADP   E   _ _ _ _ _
2   la    _   _     RD  _ _ _ _ _
""")


def test_everything_is_kept(read):
    first, second = read(TREEBANK)
    assert first.text == "Zoë can't. "
    assert [(t.text, t.lemma_, t.pos_, t.tag_, t.head.i, t.dep_) for t in first] == [
        ("Zoë", "Zoë", "PROPN", "NNP", 1, "nsubj"),
        ("ca", "can", "AUX", "MD", 1, "ROOT"),
        ("n't", "not", "PART", "RB", 1, "advmod"),
        (".", ".", "PUNCT", "", 1, "punct"),
    ]
    assert str(first[1].morph) == "Mood=Ind|VerbForm=Fin"
    assert [t.ent_iob_ for t in [*first, *second]] == list("BOOOOO")
    assert second.text == "di la "
    assert [t.pos_ for t in second] == ["ADP", ""]
    assert not any(map(second.has_annotation, ["DEP", "LEMMA", "MORPH"]))


@pytest.mark.parametrize("task", ["pos", None])
def test_documents_keep_their_sentences(read, task):
    text = TREEBANK + "\n\n" + TREEBANK
    docs = read(text, task=task, documents=True)
    assert [[t.i for t in doc if t.is_sent_start] for doc in docs] == [[0, 4], [0, 4]]


def test_a_task_reads_only_its_labels(read):
    doc = read(TREEBANK, task="tag")[0]
    assert [a for a in ("TAG", "POS", "DEP") if doc.has_annotation(a)] == ["TAG"]
    assert read(TREEBANK, task="tag", label_column=4)[0][0].tag_ == "PROPN"


def test_trees_skip_ranges_and_empty_nodes(read):
    doc = read(TREEBANK.replace("PROPN", "Name"), task="parser")[0]
    assert [(t.text, t.head.i, t.dep_, t.pos_) for t in doc] == [
        ("Zoë", 1, "nsubj", ""),
        ("ca", 1, "ROOT", "AUX"),
        ("n't", 1, "advmod", "PART"),
        (".", 1, "punct", "PUNCT"),
    ]


def test_saved_on_windows(read):
    saved = "\ufeff\r\n" + TREEBANK.replace("\n", " \r\n") + "\r\n" * 3
    assert [d.to_json() for d in read(saved)] == [d.to_json() for d in read(TREEBANK)]


def test_spacing_comes_from_the_text_when_misc_has_none(read):
    text = conllu("# text = 你好。\n1 你好 _ X _ _ _ _ _ _\n2 。 _ X _ _ _ _ _ _")
    assert read(text)[0].text == "你好。"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\tPART\t", "\t", ":6: found 9 fields"),
        ("\tPART\t", "\tRB\t", ":6: found 'RB', expected a Universal POS tag"),
        ("2\tadvmod", "9\tadvmod", ":6: found the head '9', expected 0 to 4"),
        ("2\tadvmod", "-1\tadvmod", ":6: found the head '-1', expected 0 to 4"),
        ("2\tadvmod", "3\tadvmod", ":6: found a cycle: .* from word 3"),
        ("0\troot", "4\troot", ":5: found a cycle: .* from word 2"),
        ("Number=Sing", "Sing", ":3: found the features 'Sing'"),
        ("\n\n", "\n", ":10: found the ID '1', expected 5"),
    ],
)
def test_faults_are_named_by_line(read, old, new, message):
    with pytest.raises(InputError, match=message):
        read(TREEBANK.replace(old, new))


@pytest.mark.parametrize("task", ["tag", "ner"])
def test_no_labels_for_the_task(read, task):
    with pytest.raises(InputError, match=f"no labels for the task '{task}'"):
        read(conllu("1 Yes yes INTJ _ _ 0 root _ _"), task=task)

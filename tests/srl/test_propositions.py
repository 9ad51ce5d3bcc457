import pytest
import spacy

from spacy_deepnl import InputError
from spacy_deepnl.corpus.gold import GoldReport, read_gold
from spacy_deepnl.pipeline.frames import register_frames

CONLL_2012 = """\
#begin document (nw/a); part 000
nw/a  0  0  Ada    NNP  (TOP(S(NP*)  -     -   -  Ann  (PERSON)  (ARG0*)  (ARG0*)  (1)
nw/a  0  1  wants  VBZ  (VP*         want  01  1  Ann  *         (V*)     *        -
nw/a  0  2  to     TO   (S(VP*       -     -   -  Ann  *         (ARG1*   *        -
nw/a  0  3  give   VB   (VP*         give  08  -  Ann  *         *        (V*      -
nw/a  0  4  up     RP   (PRT*)))))   -     -   -  Ann  *         *)       *)       -
nw/a  0  5  /.     .    *))          -     -   -  Ann  *         *        *        -

nw/a  0  0  Yes    UH   (TOP(INTJ*)) -     -   -  Bob  *         -

#end document
#begin document (nw/b); part 000
nw/b  0  0  Go     VB   (TOP(S(VP*)))  go  02  -  Bob  *         (V*)     -

#end document
"""
CONLL_2005 = """\
Ada    NNP  (NP*)   (S*   (S1(S(NP*)   (PER*)  -   -     (ARG0*)  (ARG0*)
wants  VBZ  (VP*    *     (VP*         *       01  want  (V*)     *
to     TO   *       (S*   (S(VP*       *       -   -     (ARG1*   *
give   VB   *)      *     (VP*         *       08  give  *        (V*
up     RP   (PRT*)  *)    (PRT*)))))   *       -   -     *)       *)
.      .    *       *)    *))          *       -   -     *        *

Yes    UH   *       (S*)  (S1(INTJ*))  *       -   -

Go     VB   (VP*)   (S*)  (S1(S(VP*))) *       02  go    (V*)
"""
WORDS_AND_ROLES = """\
Ada    -     (ARG0*ARG0)  (ARG0*)
wants  want  (V*V)        *
to     -     (ARG1*       *
give   give  *            (V*
up     -     *ARG1)       *)
.      -     *            *

Yes    -

Go     go    (V*)
"""
TABBED = "\n".join("\t".join(line.split()) for line in CONLL_2005.splitlines())
FRAMES = [
    [
        ("wants", [("ARG0", "Ada"), ("ARG1", "to give up")]),
        ("give up", [("ARG0", "Ada")]),
    ],
    [],
    [("Go", [])],
]


@pytest.fixture(scope="module")
def english():
    register_frames()
    return spacy.blank("en")


@pytest.fixture
def read(english, tmp_path):
    def read(text, **options):
        path = tmp_path / "gold.conll"
        path.write_bytes(text.encode())
        return list(read_gold(path, english, **{"task": "srl", **options}))

    return read


@pytest.mark.parametrize(
    "text",
    [
        CONLL_2012,
        CONLL_2005,
        WORDS_AND_ROLES,
        TABBED,
        "\ufeff" + TABBED.replace("\n", "\t\t\r\n"),
        "# Exported on Monday\n" + CONLL_2005,
        "word\ttag\tchunk\tclause\ttree\tne\tsense\tlemma\troles\n" + TABBED,
    ],
)
@pytest.mark.parametrize("task", ["srl", None])
def test_every_layout_gives_the_same_frames(read, shown, text, task):
    docs = read(text, task=task)
    assert [doc.text for doc in docs] == ["Ada wants to give up . ", "Yes ", "Go "]
    assert list(map(shown, docs)) == FRAMES


@pytest.mark.parametrize("text", [CONLL_2012, CONLL_2005])
def test_phrases_become_dependencies(read, text):
    assert [(t.tag_, t.head.text, t.dep_) for t in read(text)[0]] == [
        ("NNP", "wants", "NP"),
        ("VBZ", "wants", "ROOT"),
        ("TO", "give", "dep"),
        ("VB", "wants", "S"),
        ("RP", "give", "PRT"),
        (".", "wants", "punct"),
    ]


def test_categories_of_another_treebank_still_give_a_tree(read):
    (doc,) = read(
        "el da (sentence(sn* - (arg0*\ngat nc (grup.nom*)) - *)\n"
        "dorm vm (grup.verb*)) dormir (V*)\n"
    )
    assert [token.dep_ for token in doc].count("ROOT") == 1
    assert doc[1].head == doc[0]


def test_documents_keep_their_sentences_frames(read, shown):
    docs = read(CONLL_2012, documents=True)
    assert list(map(shown, docs)) == [FRAMES[0], FRAMES[2]]
    (whole,) = read("# newdoc\n" + CONLL_2005, documents=True)
    assert [frame.predicate.start for frame in whole._.frames] == [1, 3, 7]


def test_a_number_sign_is_a_word(read, shown):
    (doc,) = read("# - (ARG1*\n5 - *)\nfell fall (V*)\n")
    assert shown(doc) == [("fell", [("ARG1", "# 5")])]


def test_of_nested_arguments_the_outer_is_kept_and_the_inner_counted(read, shown):
    report = GoldReport()
    (doc,) = read(
        "his - (ARG1(ARG0*)\ndog - *)\nran run (V*)\nfar - *\noff - (V*)\n",
        report=report,
    )
    assert shown(doc) == [("ran", [("ARG1", "his dog"), ("C-V", "off")])]
    assert report.overlapping_spans == 1


def test_a_column_without_a_predicate_takes_the_word_with_the_lemma(read, shown):
    docs = read(WORDS_AND_ROLES + "\nAda - (ARG0*)\nleft leave *\n")
    assert shown(docs[-1]) == [("left", [("ARG0", "Ada")])]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "*ARG1)",
            "*",
            r"gold.conll:3: the bracket \(ARG1 in column 3 is never closed",
        ),
        ("(ARG1*", "*", r"gold.conll:5: .*closes a bracket that is not open"),
        ("(ARG1*", "ARG1", r"gold.conll:3: found 'ARG1' in column 3"),
        ("(ARG1*", "", r"gold.conll:3: found 3 column\(s\)"),
        ("Yes    -", "Yes", r"gold.conll:8: found 1 column\(s\)"),
        ("Yes    -", "Yes - (ARG0*)", r"gold.conll:8: found no predicate in column 3"),
        ("Yes    -", "Yes say", r"gold.conll:8: .*1 predicate.* 0 column"),
        ("(V", "(X", r"gold.conll:1: found no predicate marked \(V\*\)"),
    ],
)
def test_faults_are_named_by_file_and_line(read, old, new, message):
    with pytest.raises(InputError, match=message):
        read(WORDS_AND_ROLES.replace(old, new))


def test_an_unclosed_phrase_is_named_by_line(read):
    with pytest.raises(
        InputError, match=r"gold.conll:2: the bracket \(TOP in column 6"
    ):
        read(CONLL_2012.replace("(PRT*)))))", "(PRT*))))"))


def test_a_skeleton_without_its_words_is_refused(read):
    with pytest.raises(InputError, match=r"found mostly '\[WORD\]' in column 4"):
        read("a 0 0 [WORD] NN (TOP(S* - (ARG0*)\na 0 1 [WORD] VB *)) go (V*)\n")


def test_the_columns_can_be_named(read, shown):
    text = "ada Ada - (ARG0*)\nleave left leave (V*)\n"
    (doc,) = read(text, text_column=2, label_column=4)
    assert shown(doc) == [("left", [("ARG0", "Ada")])]


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_spreadsheet_with_a_title_and_a_header(read, separator):
    rows = ["Roles", "", "Word Predicate Roles", *WORDS_AND_ROLES.splitlines()]
    docs = read("\n".join(separator.join(row.split()) for row in rows))
    assert [doc.text for doc in docs] == ["Ada wants to give up . ", "Yes ", "Go "]
    assert [len(doc._.frames) for doc in docs] == [2, 0, 1]


def test_a_first_sentence_without_predicates_is_no_header(read):
    docs = read("Oh UH\nwell UH\n\nAda NNP (A0*)\nleft VBD (V*)\n")
    assert [doc.text for doc in docs] == ["Oh well ", "Ada left "]

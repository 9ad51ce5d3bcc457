import pytest

from spacy_deepnl.files import InputError

WORDS = ["#", "Zoë", "Ann", "Lee", "saw", "New", "York"]
TAGS = ["#", "NNP", "NNP", "NNP", "VBD", "NNP", "NNP"]
IOB2 = "O B-PER B-PER I-PER O B-geo-loc I-geo-loc"
ENTITIES = [("Zoë", "PER"), ("Ann Lee", "PER"), ("New York", "geo-loc")]


def table(row="{word} {entity}", entities=IOB2):
    rows = enumerate(zip(WORDS, TAGS, entities.split(), strict=True), 1)
    return "".join(
        row.format(i=i, word=word, tag=tag, entity=entity) + "\n"
        for i, (word, tag, entity) in rows
    )


def entities_of(doc):
    return [(entity.text, entity.label_) for entity in doc.ents]


@pytest.mark.parametrize(
    "tags",
    [
        IOB2,
        "O I-PER B-PER I-PER O I-geo-loc I-geo-loc",
        "O S-PER B-PER E-PER O B-geo-loc E-geo-loc",
        "O U-PER B-PER L-PER O B-geo-loc L-geo-loc",
    ],
)
def test_tag_schemes(read, tags):
    assert entities_of(*read(table(entities=tags), task="ner")) == ENTITIES


def test_tags_without_prefix_or_type_or_value(read):
    (doc,) = read(table(entities="O O PERSON PERSON O O O"), task="ner")
    assert entities_of(doc) == [("Ann Lee", "PERSON")]
    (doc,) = read(table(entities="O B B I O O O"), task="ner")
    assert entities_of(doc) == [("Zoë", "ENTITY"), ("Ann Lee", "ENTITY")]
    (doc,) = read(table(entities="O B-PER _ _ O O O"), task="ner")
    assert [token.ent_iob for token in doc] == [2, 3, 0, 0, 2, 2, 2]


@pytest.mark.parametrize(
    "text",
    [
        table("{word}\t{entity}"),
        table("{word}   {entity}  \r"),
        table("{word} \t\t{entity}\t"),
        table("{entity}\t{word}"),
        table('"{word}"\t"{entity}"'),
        table("{word} {tag} I-NP {entity}"),
        table("{i}\t{word}\t{entity}\tO"),
        "word\tlabel\n" + table("{word}\t{entity}") + "\t\n \n",
        "# sent_id = 1\n# a note\n" + table("{i}\t{word}\t{entity}\t-\tann"),
        "-DOCSTART- -X- O O\n" + table(),
        table("{word},{tag},{entity}") + ",,\n",
        table("{word}, {entity}"),
        '"Word";"Label"\n' + table('"{word}";"{entity}"'),
        "Names found\n\nTOKEN\tLEMMA\tNER\n" + table("{word}\t{word}\t{entity}"),
    ],
)
def test_layouts_need_no_options(read, text):
    (doc,) = read(text, task="ner")
    assert [token.text for token in doc] == WORDS
    assert entities_of(doc) == ENTITIES


def test_a_spreadsheets_empty_row_ends_a_sentence(read):
    docs = read('Hi,O\n",",O\nNew York,B-LOC\n,\nBye,O\n', "gold.csv")
    assert [[t.text for t in doc] for doc in docs] == [["Hi", ",", "New York"], ["Bye"]]


def test_tag_columns(read):
    (doc,) = read(table("{word} {word}{i} {tag} B-NP {entity}"))
    assert ([token.tag_ for token in doc], entities_of(doc)) == (TAGS, ENTITIES)
    (doc,) = read("Dogs NNS NOUN\nbark VBP VERB")
    assert [(t.tag_, t.pos_) for t in doc] == [("NNS", "NOUN"), ("VBP", "VERB")]


def test_columns_by_number(read):
    text = table("{tag} {entity} B-NP {word}")
    (doc,) = read(text, task="ner", text_column=4, label_column="3")
    assert entities_of(doc) == [(word, "NP") for word in WORDS]
    assert read(table(), task="tag", label_column=2)[0][1].tag_ == "B-PER"


def test_spacing(read):
    (doc,) = read("# text = Hi, you\n1\tHi\tO\n2\t,\tO\n3\tyou\tO")
    assert (doc.text, doc.has_unknown_spaces) == ("Hi, you ", False)
    (doc,) = read("北0\tB-LOC\n京1\tI-LOC\n50\tO\n\u30000\tO")
    assert (doc.text, entities_of(doc)) == ("北京5\u3000", [("北京", "LOC")])
    assert read(table())[0].has_unknown_spaces


def test_documents(read):
    sentence = "Ann I-PER\nLee I-PER\n\n"
    text = sentence * 2 + "-DOCSTART- O\n\n" + sentence * 600
    docs = read(text, documents=True)
    assert [len(doc) for doc in docs] == [4, 1000, 200]
    assert [s.text for s in docs[0].sents] == ["Ann Lee"] * 2
    assert entities_of(docs[0]) == [("Ann Lee", "PER")] * 2
    assert len(read(text)) == 602
    assert len(read(sentence * 3, documents=True)) == 3


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (table().replace("saw O", "saw"), {}, ":5: found 1 column.*expected 2"),
        (
            table().replace("I-PER", "I_PER"),
            {},
            ":4: found 'I_PER', expected an entity",
        ),
        (table("{word} {tag}"), {"task": "pos"}, ":1: found '#', expected a Universal"),
        (table("{word} {tag}"), {"task": "ner"}, ":1: .*entity tags.*--label-column"),
        (table(), {"task": "tag"}, ":1: .*part-of-speech tags.*--label-column"),
        (table("{i}\t{word}\t{entity}\tann"), {"task": "tag"}, "part-of-speech tags"),
        (table(), {"label_column": 3}, "a number from 1 to 2"),
        (table(), {"label_column": "tag"}, "columns have no names"),
        (table("{entity} {tag} {word}"), {}, ":1: found entity tags.*--text-column"),
        ("\n\n", {}, "found no text"),
    ],
)
def test_faults_are_named_by_line(read, text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)

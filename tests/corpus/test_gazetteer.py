import pytest

from spacy_deepnl.corpus.gazetteer import read_gazetteer
from spacy_deepnl.files import InputError


def test_three_ways_to_label(write_file):
    cities = write_file("year=2020/cities.txt", "New  York \r\n\nRome\nRome", "cp1252")
    classes = write_file("all.list", "LOC\tOslo\nPER\tZoë Lee\n", "cp1252")
    assert read_gazetteer([f"LOC={cities}", str(classes), str(cities)], "cp1252") == {
        "LOC": ["New York", "Rome", "Oslo"],
        "PER": ["Zoë Lee"],
        "cities": ["New York", "Rome"],
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("LOC\tOslo\nRome", ":2: found .'Rome'., expected a label"),
        ("LOC\tOslo\tchecked", ":1: found .*'checked'., expected a label"),
        ("Oslo\tLOC\nRome\tLOC\nLima\tLOC", "label in the first column"),
        (" \n", "no entries"),
    ],
)
def test_faults(write_file, text, message):
    with pytest.raises(InputError, match=message):
        read_gazetteer([str(write_file("a.txt", text))])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("LOC.csv", 'Oslo\n"Washington, D.C."\nRome\n'),
        ("LOC.csv", "Oslo\nWashington, D.C.\nRome\n"),
        ("LOC.csv", 'sep=,\n"Oslo",\n,\n"Washington, D.C.",\n"Rome",\n'),
        ("LOC.csv", 'My places\n""\nName\nOslo\n"Washington, D.C."\nRome\n'),
        ("a.csv", 'Label,Name\nLOC,Oslo\nLOC,"Washington, D.C."\nLOC,Rome\n'),
        ("a.csv", "Name;Note;Type\nOslo;;LOC\nWashington, D.C.;big;LOC\nRome;;LOC\n"),
        ("a.tsv", "# Exported today\nLOC;Oslo\nLOC;Washington, D.C.\nLOC;Rome\n"),
        ("a.tsv", '"LOC"\t"Oslo"\n"LOC"\t"Washington, D.C."\n"LOC"\t"Rome"\t\n'),
    ],
)
def test_as_spreadsheets_save_it(write_file, name, text):
    entries = read_gazetteer([str(write_file(name, text))])
    assert entries == {"LOC": ["Oslo", "Washington, D.C.", "Rome"]}


def test_a_labelled_file_may_have_other_columns(write_file):
    path = write_file("a.csv", "id,name,population\n1,Oslo,700000\n2,Rome,\n")
    assert read_gazetteer([f"LOC={path}"]) == {"LOC": ["Oslo", "Rome"]}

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
    [("LOC\tOslo\nRome", ":2: found 'Rome', expected a label"), (" \n", "no entries")],
)
def test_faults(write_file, text, message):
    with pytest.raises(InputError, match=message):
        read_gazetteer([str(write_file("a.txt", text))])

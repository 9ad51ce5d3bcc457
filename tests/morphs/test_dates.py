"""Times as people's files spell them."""

from datetime import datetime, timedelta

import numpy as np
import pytest

from spacy_deepnl import InputError
from spacy_deepnl.morphs.dates import Calendar


def moments(*values, paths=None):
    calendar = Calendar()
    places = [
        calendar.add(value, paths[line - 1] if paths else "posts.csv", line)
        for line, value in enumerate(values, 1)
    ]
    days, are_dates = calendar.days(np.array(places, float))
    assert are_dates
    start = datetime(1970, 1, 1)
    return [str(start + timedelta(seconds=round(day * 86_400))) for day in days]


def test_spellings_may_be_mixed():
    days = [
        "2024-03-18",
        20240318,
        20240318.0,
        "2024/3/18",
        "2024年3月18日",
        "18.3.2024",
    ]
    assert set(moments(*days)) == {"2024-03-18 00:00:00"}
    times = ["202403180830", "20240318083000", "2024/03/18 8:30", 1710750600000]
    assert set(moments(*times, "3/18/2024 9:30+01:00")) == {"2024-03-18 08:30:00"}


def test_each_file_shows_its_own_order_of_day_and_month():
    values = ["03/04/2024", "13/04/2024", "03/04/2024", "04/13/2024", "05/05/2024"]
    days = [moment[5:10] for moment in moments(*values, paths="aabbc")]
    assert days == ["04-03", "04-13", "03-04", "04-13", "05-05"]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["2024-01-01", "03/04/2024"], "whether the day or the month is first"),
        (["13/04/2024", "04/13/2024"], "not in the order of earlier dates"),
        (["2024-01-01", 12], "only dates or only plain numbers"),
        ([12, 20240318], "only dates or only plain numbers"),
        (["13/04/2024", "31/02/2024"], "expected a number or a date"),
        (["13/04/2024", "13/04/24"], "expected a number or a date"),
    ],
)
def test_doubtful_times_are_refused_by_line(values, message):
    with pytest.raises(InputError, match=rf"posts\.csv:2: .*{message}"):
        moments(*values)

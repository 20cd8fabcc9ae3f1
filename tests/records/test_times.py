"""Times mean what they say."""

from datetime import UTC, datetime

import pytest
from pytest import approx

from msrlab.exchange.errors import InputError
from msrlab.tables.reader import read_csv
from msrlab.tables.times import read_times

SECONDS = datetime(2024, 3, 14, 8, tzinfo=UTC).timestamp()


def times(*texts):
    text = "n;when\n" + "".join(f"1;{text}\n" for text in texts)
    return read_times(read_csv(text.encode(), "log.csv", ["n", "when"]), "when")


SAME_MOMENT = [
    *(f"{SECONDS:.0f}{zeros}" for zeros in ("", ".0", "000", "000000", "000000000")),
    *("2024031408", "202403140800", "20240314080000"),
    "2024-03-14T10:00+02:00",
    "2024-03-14T09:00:00+01:00[Europe/Paris]",
    "2024-03-14 08:00 UTC",
    "2024-03-14 13:30 UTC+5:30",
    "2024-03-14 03:00 gmt-5",
    "Thu Mar 14 2024 10:00:00 GMT+0200",
    "Thu Mar 14 2024 04:00:00 GMT-0400 (Eastern Daylight Time)",
    "Thu, 14 Mar 2024 08:00:00 GMT",
    "3/14/2024 10:00:00 AM GMT+2",
    "Thu 14/03/2024 08:00",
    "14.03.24 08:00",
]


@pytest.mark.parametrize("text", SAME_MOMENT)
def test_one_moment_in_many_spellings(text):
    found = times(text)
    assert found.dated and found.values * 86_400 == approx([SECONDS], abs=1e-3, rel=0)


@pytest.mark.parametrize(
    "texts",
    [
        ("20240229", "20240301"),
        ("1900000000", "1900086400000"),
        ("2024-03-01T02:00+02:00", "2024-03-02T00:00"),
        ("2024-03-01", "2 March 2024"),
    ],
)
def test_a_day_apart(texts):
    first, second = times(*texts).values
    assert second - first == approx(1)


@pytest.mark.parametrize("numbers", [(0, 5), (2023, 2024), (0, 1.9e9), (20240001, 20240002)])
def test_other_numbers_stay_as_written(numbers):
    found = times(*numbers)
    assert not found.dated and tuple(found.values) == numbers


@pytest.mark.parametrize("text", ["Fri 01/03/2024", "2024-03-01 UTC+2", "2024-03-01 10:00 XYZ"])
def test_what_could_be_misread_is_refused(text):
    with pytest.raises(InputError, match="row 2, column 'when'"):
        times(text)

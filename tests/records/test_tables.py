import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from msrlab.exchange.errors import InputError
from msrlab.tables import reader
from msrlab.tables.export import to_csv
from msrlab.tables.panel import read_panel
from msrlab.tables.trade_log import read_trade_log

CLEAN = "who,band,p\nann,low,0.25\nann,high,0.75\nbo,high,0.1\nbo,low,0.9\n"


def panel(text, **changes):
    data = text.encode() if isinstance(text, str) else text
    options = {"where": {}, "forecaster": "who", "probability": "p", "outcome": "band"}
    return read_panel(data, "panel.csv", **{**options, "outcomes": ["low", "high"], **changes})[:2]


def log(*times, price="0.5"):
    text = "who;when;price\n" + "".join(f"ann;{time};{price}\n" for time in times)
    options = {"where": {}, "trader": "who", "time": "when", "price": "price"}
    return read_trade_log(text.encode(), "log.csv", **options)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n\n,,\n  \n"),
        "Forecasts, spring round,\nwho\n\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        'WHO,Band,P\nann,LOW,25%\nann,High,75 %\n"bo",high,"0,1"\nbo,low,9E-1\n',
        CLEAN + "cy,low,NA\ncy,high,\n",
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(text):
    names, beliefs = panel(text)
    assert names == ["ann", "bo"]
    assert beliefs.tolist() == [[0.25, 0.75], [0.9, 0.1]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no table"),
        ("who,band,p", "no rows below its header"),
        (CLEAN.replace("band", "bands"), "no column 'band'. Did you mean 'bands'"),
        (CLEAN.encode("utf-16"), "Save it as CSV UTF-8"),
        (CLEAN.replace("0.25", "0,25"), "row 2: 4 cells where the header has 3"),
        ("Title\n" + CLEAN.replace("bo,low,0.9", "\n \nbo,low,90"), "row 8, column 'p': '90' is"),
        (CLEAN.replace("0.25", "likely"), "row 2, column 'p': 'likely' is not a probability"),
        (CLEAN.replace("0.25", '"0.25'), "row 2: a quoted cell does not end"),
        (CLEAN.replace("0.25", "0.5"), "forecast of 'ann' sums to 1.25"),
        (CLEAN.replace("bo,low,0.9\n", ""), "'bo' sums to 0.1, not 1. It has no value for 'low'"),
        (CLEAN.replace("bo,low", "bo,lo"), "'lo' is not one of the outcomes. Did you mean 'low'"),
        (CLEAN.replace("bo,low", "Bo,low"), "'bo' sums to 0.1"),
        (CLEAN.replace("bo,", "NA,"), "row 4, column 'who': 'NA' names nobody"),
        (CLEAN + "ann,low,0.25\n", "rows 2 and 6 both give the forecast of 'ann'"),
        ("who,band,p,p\nann,low,1,0\n", "2 columns named 'p'"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        panel(text)


def test_rounded_forecasts_are_scaled_to_one():
    text = "who,band,p\nann,a,0.33\nann,b,0.33\nann,c,0.33\n"
    assert panel(text, outcomes=["a", "b", "c"])[1][0] == approx([1 / 3] * 3)


def test_where_compares_text():
    text = "place,who,p\n06,ann,0.2\n6,ann,0.3\n"
    assert panel(text, outcome=None, where={"place": "06"})[1].tolist() == [[0.2, 0.8]]
    with pytest.raises(InputError, match="no row with place = '7'"):
        panel(text, outcome=None, where={"place": "7"})


def test_each_unnamed_row_is_its_own_forecaster():
    names, beliefs = panel("who,p\nNA,0\nann,0.5\n,1\n", outcome=None)
    assert names == ["unnamed (row 2)", "ann", "unnamed (row 4)"]
    assert beliefs[:, 0].tolist() == [0, 0.5, 1]


def test_a_file_past_the_size_limit_is_refused(monkeypatch):
    monkeypatch.setattr(reader, "LARGEST_FILE", 10)
    with pytest.raises(InputError, match="larger than the limit"):
        panel(CLEAN)


@pytest.mark.parametrize(
    "times",
    [
        ("2024-03-12T00:00:00Z", "2024-03-13T13:00:00+01:00"),
        ("2024-03-12", "2024-03-13 12:00"),
        ("12/03/2024", "13/03/2024 12:00"),
        ("3/12/24", "3/13/24 12:00 PM"),
        ("01.03.2024", "02.03.2024 12:00"),
        ("12 March 2024", "Mar 13, 2024 12:00"),
        ("0", "1,5"),
    ],
)
def test_times_count_in_days_from_the_first(times):
    assert log(*times).time.tolist() == [0, 1.5]


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (("01/02/2024", "03/02/2024"), "the day or the month first"),
        (("2024-03-01", "2024-03-03", "2024-03-02"), "row 4.*earlier than the trade before"),
        (("2024-03-02", "soon"), "row 3.*is not a date"),
        (("10:30", "10:45"), "row 2.*is not a date"),
        (("900", "1,200"), "decimal comma or a thousands separator"),
        (("1", ""), "row 3.*an empty cell is not a time"),
        (("-1", "0"), "before the run starts"),
    ],
)
def test_doubtful_times_are_refused(times, message):
    with pytest.raises(InputError, match=message):
        log(*times)


@pytest.mark.parametrize("price", ["0", "1"])
def test_a_log_with_no_price_that_a_maker_quotes_is_refused(price):
    with pytest.raises(InputError, match="is 0, 1 or empty in every row"):
        log("1", price=price)


PIECES = [*',;\t\n\r" %-', "ann", "low", "high", "0.5", "1", "NA", "é", "2024-01-02", "1/2/24"]


@given(st.lists(st.sampled_from(PIECES), max_size=12), st.integers(0, len(CLEAN)), st.binary())
def test_any_bytes_give_a_panel_or_an_input_error(pieces, place, noise):
    for data in ((CLEAN[:place] + "".join(pieces) + CLEAN[place:]).encode(), noise):
        try:
            names, beliefs = panel(data)
        except InputError as error:
            assert "panel.csv" in str(error)
        else:
            assert beliefs.sum(axis=1) == approx(np.ones(len(names)))


@given(st.lists(st.lists(st.sampled_from([*"019-/.:,T Ze", "2024", "May"])).map("".join)))
def test_any_times_give_a_log_or_an_input_error(times):
    try:
        trades = log(*times)
    except InputError as error:
        assert "log.csv" in str(error)
    else:
        assert (np.diff(trades.time, prepend=0) >= 0).all()


def test_the_real_panels(shared):
    names, beliefs, *_ = read_panel(
        (shared / "data/replication_markets/All Survey Data.csv").read_bytes(),
        "survey",
        where={"finding_id": "41"},
        forecaster="forecaster_id",
        probability="response",
        outcome=None,
        outcomes=["replicates", "fails"],
    )
    assert len(set(names)) == 97
    assert beliefs.clip(0.001, 0.999)[:, 0].mean() == approx(0.6958556701, abs=1e-10)
    names, beliefs, *_ = read_panel(
        (shared / "data/flusight/rate_change_forecasts.csv").read_bytes(),
        "flu",
        where={"reference_date": "2025-01-11", "location": "US"},
        forecaster="model_id",
        probability="value",
        outcome="output_type_id",
        outcomes=["large_decrease", "decrease", "stable", "increase", "large_increase"],
    )
    assert len(names) == 21
    # The published mean is taken after a floor of 0.001.
    assert beliefs.mean(axis=0) == approx([0.16804, 0.16271, 0.16150, 0.20661, 0.30114], abs=1e-3)


def test_the_real_trade_log(shared):
    trades = read_trade_log(
        (shared / "data/replication_markets/All Market Data.csv").read_bytes(),
        "market",
        where={"finding_id": "80"},
        trader="forecaster_id",
        time="time_stamp",
        price="price",
    )
    assert (len(trades.price), len(trades.traders)) == (68, 45)
    assert trades.price[-1] == approx(0.291327)
    assert trades.time[:2] == approx([0, 12 / 1440])


def test_exported_text_is_never_a_formula_and_numbers_stay_numbers():
    texts = ["=1+1", " @SUM(A1)", "-x", "a\r=1"]
    frame = pd.DataFrame({"=h": texts, "kind": pd.Categorical(texts), "n": [-1.5, 2, -3, 4]})
    rows = list(csv.reader(io.StringIO(to_csv(frame), newline="")))
    assert rows == [
        ["\ufeff'=h", "kind", "n"],
        ["'=1+1", "'=1+1", "-1.5"],
        ["' @SUM(A1)", "' @SUM(A1)", "2.0"],
        ["'-x", "'-x", "-3.0"],
        ["a\r=1", "a\r=1", "4.0"],
    ]
    assert frame["=h"].tolist() == texts


@pytest.mark.parametrize(
    "text", [CLEAN, "Spring, 2024\n\n" + CLEAN, CLEAN.replace(",", ";").replace(".", ",")]
)
def test_column_names_are_found_without_a_hint(text):
    assert reader.column_names(text.encode(), "panel.csv") == ["who", "band", "p"]

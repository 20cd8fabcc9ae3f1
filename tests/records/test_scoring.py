import json
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import msrlab
from msrlab import InputError
from msrlab.records import record
from msrlab.records.layout import Upload
from msrlab.report.scores import render
from msrlab.tables.labels import numbered

WIDE = "day,kind,ann,bo,y\nmon,a,0.8,0.6,1\ntue,a,0.3,,0\nwed,b,0.01,0.5,1\nthu,b,0.4,0.1,0\n"
LONG = (
    "q,who,band,p,y\n"
    "1,ann,low,0.2,high\n1,ann,mid,0.3,high\n1,ann,high,0.5,high\n"
    "1,bo,high,0.1,high\n1,bo,low,0.6,high\n1,bo,mid,0.3,high\n"
    "2,ann,mid,0.25,low\n2,ann,low,0.75,low\n2,ann,high,0,low\n"
)
LONG_LAYOUT = {"question": "q", "forecaster": "who", "probability": "p", "outcome": "band"}


def file(text, name="f.csv"):
    return Upload(name, text.encode())


def score(text=WIDE, result="y", **options):
    return msrlab.score(file(text), result, **options)


def figures(scores):
    """The numbers that no way of writing a table may change."""
    keys = ("questions", "brier", "log", "brier_skill", "favourite_won", "calibration_error")
    found = scores.summary["forecasters"]
    return {(name, key): float(found[name][key] or 0) for name in found for key in keys}


def test_scores_ranks_and_skill_by_hand():
    found = score().summary["forecasters"]
    ann, bo = found["ann"], found["bo"]
    assert (ann["questions"], bo["questions"]) == (4, 3)
    assert ann["brier"] == approx((0.04 + 0.09 + 0.9801 + 0.16) / 4)
    assert ann["log"] == approx(-math.log(0.8 * 0.7 * 0.01 * 0.6) / 4)
    assert bo["brier_skill"] == approx(1 - 0.14 / 0.25)
    assert bo["log_skill"] == approx(1 + math.log(0.6 * 0.5 * 0.9) / 3 / math.log(2))
    assert (bo["brier_rank"], ann["brier_rank"]) == (1, 2)
    assert (ann["favourite_won"], bo["favourite_won"]) == (3, 2)
    assert ann["worst_misses"] == [{"question": "row 4", "result": "yes", "chance": 0.01}]
    assert ann["log_without_misses"] == approx(-math.log(0.8 * 0.7 * 0.6) / 3)


def test_calibration_bins_hold_their_lower_edge_and_the_top_holds_1():
    scores = score("p,y\n0,0\n0.3,1\n0.3,0\n0.39,0\n0.7,1\n1,1\n")
    assert scores.calibration[["count", "forecast", "observed"]].to_numpy() == approx(
        np.array([[1, 0, 0], [3, 0.33, 1 / 3], [1, 0.7, 1], [1, 1, 1]])
    )
    assert scores.forecasters.calibration_error[0] == approx((0.01 + 0.3) / 6)


@st.composite
def panels(draw):
    """Forecasts by forecaster, question and outcome, with gaps, and the results."""
    shape = draw(st.integers(2, 4)), draw(st.integers(1, 40)), draw(st.integers(2, 4))
    random = np.random.default_rng(draw(st.integers(0, 999)))
    chances = random.dirichlet(np.ones(shape[2]), shape[:2])
    chances[:, 1:][random.random((shape[0], shape[1] - 1)) < 0.3] = np.nan
    return chances, random.integers(shape[2], size=shape[1])


@given(panels(), st.booleans())
def test_scores_and_pools_match_their_definitions_in_any_row_order(panel, shuffled):
    chances, results = panel
    rows = [
        (f"q{q}", f"f{who}", f"o{k}", p, f"o{results[q]}")
        for (who, q, k), p in np.ndenumerate(chances)
    ]
    frame = pd.DataFrame(rows, columns=["q", "who", "band", "p", "y"])
    frame = frame.sample(frac=1, random_state=0) if shuffled else frame
    found = msrlab.score(frame, "y", **LONG_LAYOUT).summary["forecasters"]
    given = np.ma.masked_invalid(chances)
    geometric = np.ma.exp(np.ma.log(given).mean(axis=0))
    expected = {f"f{who}": own for who, own in enumerate(given)}
    expected["linear_pool"] = given.mean(axis=0)
    expected["geometric_pool"] = geometric / geometric.sum(axis=1, keepdims=True)
    happened = np.eye(chances.shape[2])[results]
    for name, own in expected.items():
        assert found[name]["questions"] == own[:, 0].count()
        assert found[name]["brier"] == approx(((own - happened) ** 2).sum(axis=1).mean() / 2)
        assert found[name]["log"] == approx(-np.ma.log((own * happened).sum(axis=1)).mean())
        assert (
            found[name]["favourite_won"]
            == (own.argmax(axis=1) == results)[~np.ma.getmaskarray(own)[:, 0]].sum()
        )


@given(st.lists(st.integers(0, 12), min_size=1), st.sampled_from([1, 10**9]))
def test_dense_and_sparse_keys_are_numbered_in_order_of_appearance(keys, spacing):
    assert numbered(np.array(keys) * spacing).tolist() == pd.factorize(np.array(keys))[0].tolist()


def test_the_size_of_a_batch_changes_nothing(monkeypatch):
    whole = figures(msrlab.score("rain", "rained"))
    monkeypatch.setattr(record, "BATCH", 50)
    assert figures(msrlab.score("rain", "rained")) == approx(whole)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + WIDE.replace("\n", "\r\n"),
        WIDE.replace(",", ";").replace(".", ","),
        "Spring round\n\n" + WIDE.replace("\n", "\n,,,,\n"),
        WIDE.replace("0.8", "80%").replace(",y", ",Y").replace(",,", ",NA,"),
        WIDE.replace(",1\n", ",TRUE\n").replace(",0\n", ",no\n"),
        WIDE.replace(",1\n", ",1.0\n") + "fri,b,0.5,0.5,\n",
        "".join(f"{row or ''},{line}\n" for row, line in enumerate(WIDE.split())),
    ],
)
def test_a_wide_file_as_people_save_it(text):
    assert figures(score(text)) == figures(score())


def test_wide_long_and_joined_tables_and_dataframes_agree(tmp_path):
    (tmp_path / "f.csv").write_text(WIDE)
    wide = pd.read_csv(tmp_path / "f.csv")
    long = wide.melt(["day", "y"], ["ann", "bo"], "who", "p")
    layout = {"question": "day", "forecaster": "who", "probability": "p"}
    results = wide[["day", "y"]][::-1].assign(day=wide.day.str.upper(), y=wide.y == 1)
    for scores in (
        msrlab.score(tmp_path / "f.csv", "y"),
        msrlab.score(wide.convert_dtypes().astype({"kind": "category"}), "y"),
        msrlab.score(long, "y", **layout),
        msrlab.score(
            long.set_index(["day", "who"]).drop(columns="y"), "y", result_file=results, **layout
        ),
    ):
        assert figures(scores) == approx(figures(score()))


def test_outcomes_are_matched_by_label_in_every_layout():
    expected = figures(score(LONG, **LONG_LAYOUT))
    assert expected["ann", "log"] == approx(-math.log(0.5 * 0.75) / 2)
    assert expected["bo", "brier"] == approx((0.36 + 0.09 + 0.81) / 2)
    across = "q,who,mid,high,low,y\n1,ann,.3,.5,.2,HIGH\n1,bo,.3,.1,.6,high\n2,ann,.25,0,.75,low\n"
    wide = "q,band,ann,bo,y\n1,high,.5,.1,1\n1,mid,.3,.3,0\n1,low,.2,.6,0\n"
    wide += "2,low,.75,,1\n2,mid,.25,,0\n2,high,0,,0\n"
    ticks = file("band,q,y\nmid,2,0\nlow,2,1\nhigh,1,1\nlow,1,0\nmid,3,1\n")
    for scores in (
        score(across, question="q", forecaster="who", probability=["low", "mid", "high"]),
        score(wide, question="q", outcome="band"),
        score(LONG, result_file=ticks, **LONG_LAYOUT),
        score(LONG, result_file=file("q,y\n2,low\n1,high\n"), **LONG_LAYOUT),
    ):
        assert figures(scores) == approx(expected)


@pytest.mark.parametrize("results", ["1100", "0110"])
def test_outcomes_called_0_and_1_are_told_from_ticks(results):
    rows = zip(["a,0,0.2", "a,1,0.8", "b,0,0.6", "b,1,0.4"], results, strict=True)
    text = "q,goals,p,y\n" + "".join(f"{row},{y}\n" for row, y in rows)
    found = score(text, question="q", outcome="goals").summary["forecasters"]["p"]
    assert found["log"] == approx(-math.log(0.8 * 0.6) / 2)


def test_choosing_rows_and_forecasters():
    assert score(common=True).forecasters.questions.tolist() == [3] * 4
    assert score(where={"kind": "a"}).summary["questions"] == 2
    assert list(score(forecasters="BO").summary["forecasters"]) == ["bo"]
    assert score(LONG, forecasters=["bo"], **LONG_LAYOUT).summary["questions"] == 1
    assert score(missing=[0.01, "0.3"]).summary["forecasters"]["ann"]["questions"] == 2
    unranked = score(min_questions=4).summary["forecasters"]["bo"]
    assert (unranked["brier_rank"], unranked["brier"]) == (None, approx(0.14))


def test_what_is_left_out_is_reported():
    summary = score("day,ann,bo,y\nmon,0.5,NA,1\ntue,0.5,0.5,\n", question="day").summary
    assert summary["left_out"] == {"bo": "no forecasts"}
    assert summary["without_result"] == {"count": 1, "first": ["tue"]}


def test_last_keeps_the_latest_revision_whichever_way_the_file_runs():
    rows = ["2024-01-01,a,0.5,1", "2024-01-02,a,0.9,1"]
    for ordered in (rows, rows[::-1]):
        scores = score("\n".join(["when,q,p,y", *ordered]), question="q", last=True)
        assert scores.forecasters.brier.tolist() == approx([0.01])


def test_a_floor_mends_the_pools_and_leaves_the_scores_as_given():
    text = "ann,bo,y\n0,1,1\n0.8,0.99,1\n"
    plain, raised = (score(text, floor=floor).summary for floor in (None, 0.1))
    assert plain["forecasters"]["geometric_pool"]["questions"] == 1
    assert plain["forecasters"]["geometric_pool"]["log"] == approx(-math.log(0.9521525348))
    assert raised["forecasters"]["geometric_pool"]["log"] == approx(-math.log(0.5 * 6 / 7) / 2)
    assert raised["forecasters"]["ann"]["log"] == "inf"
    assert raised["floor"] == {"floor": 0.1, "changed": 3, "moved": approx(0.29 / 3)}


def test_breakdowns_by_label_by_bucket_and_from_the_result_file():
    groups = score(by="kind").summary["breakdown"]["groups"]
    assert groups["a"]["ann"] == approx({"questions": 2, "brier": 0.065, "log": 0.2899092})
    assert groups["b"]["linear_pool"]["brier"] == approx((0.745**2 + 0.25**2) / 2)
    results = file("day,y,volume\nthu,0,900\nwed,1,\ntue,0,5\nmon,1,10\n")
    table = score(result_file=results, on="day", by="volume", buckets=2).breakdown
    ann = table[table.forecaster == "ann"].set_index("group").brier.to_dict()
    assert ann == approx({"5 to 5": 0.09, "10 to 900": 0.1, "(empty)": 0.9801})


def test_a_pool_is_in_no_group_that_only_some_of_its_forecasts_are_in():
    groups = score(LONG, by="who", **LONG_LAYOUT).summary["breakdown"]["groups"]
    assert list(groups["bo"]) == ["bo"]
    assert groups["ann"]["linear_pool"]["questions"] == 1


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (WIDE.replace("0.3", "-0.01"), {}, r"row 3, column 'ann': '-0.01' is not a .*--missing"),
        (WIDE.replace("0.8", "likely"), {}, "row 2, column 'ann': 'likely'"),
        (WIDE.replace(",0\n", ",2\n"), {}, "row 3, column 'y': '2' is not a result"),
        (WIDE.replace(",0\n", ",?\n"), {}, "row 3, column 'y': '.' is not a result"),
        (WIDE.replace("bo", "ann"), {}, "2 columns named 'ann'"),
        (WIDE.replace("tue", ""), {"question": "day"}, "row 3.*names no question"),
        (WIDE, {"forecasters": ["anne"]}, "Did you mean 'ann'"),
        (WIDE, {"forecasters": ["y", "ann"]}, "'y' holds the results"),
        (WIDE, {"forecaster": "ann"}, "add --probability"),
        (
            WIDE.replace(",0\n", ",1\n"),
            {"question": "kind"},
            "rows 2 and 3 both give the forecast for 'a'",
        ),
        (WIDE, {"result_file": file("day,y\nsun,1\n"), "on": "day"}, "'day' must be spelled as in"),
        (WIDE, {"result_file": file("day,y\nmon,1\nmon,0\n"), "on": "day"}, "rows 2 and 3 give"),
        (WIDE, {"floor": 0.5}, "below 1/2"),
        (WIDE, {"error_rate": math.nan}, "--error-rate must be"),
        (WIDE, {"by": "kind", "buckets": 2}, "'a' is not a number"),
        (WIDE, {"compare": "ann"}, "from 2 to 30"),
        ("a,b,y\n0.5,,1\n,0.5,0\n", {"common": True}, "no question was answered by all 2"),
        ("a,y\nx,1\n", {}, "no forecast of a question with a result"),
        (LONG.replace("0.25,low", "0.25,mid"), LONG_LAYOUT, "rows 8 and 10 give different"),
        (LONG.replace(",low\n", ",lo\n"), LONG_LAYOUT, "Did you mean 'low'"),
        (LONG.replace("bo,mid", "bo,mid."), LONG_LAYOUT, "row 7.*'mid.' may be misspelt"),
        (LONG.replace("2,ann,low", "2,ann,lwo"), LONG_LAYOUT, "row 9.*'lwo' may be misspelt"),
        (LONG.replace("0.75", "0.5"), LONG_LAYOUT, "of 'ann' for '2' sums to 0.75"),
        (LONG, LONG_LAYOUT | {"result_file": file("q,band,y\n1,low,0\n")}, "has a 1"),
    ],
)
def test_faults_are_refused_with_the_cause(text, options, message):
    with pytest.raises(InputError, match=message):
        score(text, **options)


PIECES = [*',;\t\n" %-01', "ann", "low", "0.5", "NA", "é", "2024-01-02", "inf", "1e-320", "y"]
REQUESTS = {"compare": ["ann", "bo"], "sceptics": "ann"}
CASES = [
    (WIDE, {"by": "kind", **REQUESTS}),
    (WIDE, {"by": "ann", "buckets": 2, "question": "day", "last": True, "floor": 0.01}),
    (WIDE.replace("mon", "2024-01-01").replace("tue", "1/2/24"), REQUESTS),
    (LONG, LONG_LAYOUT | REQUESTS),
    (LONG, LONG_LAYOUT | {"result_file": file("q,y\n2,low\n1,high\n"), "by": "y"}),
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("clean", "options"), CASES)
@given(st.lists(st.sampled_from(PIECES), max_size=3), st.integers(0, 130), st.integers(0, 8))
def test_any_file_gives_a_report_or_an_input_error(clean, options, pieces, place, cut):
    try:
        summary = score(clean[:place] + "".join(pieces) + clean[place + cut :], **options).summary
    except InputError as error:
        assert "f.csv" in str(error)
    else:
        json.dumps(summary, allow_nan=False)
        assert all(0 <= entry["brier"] <= 1 for entry in summary["forecasters"].values())
        assert list(render(summary, top=5))

"""Tables as people publish them: read as they come, or refused with the option that settles it."""

import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import msrlab
from msrlab import InputError
from msrlab.records.layout import Upload
from msrlab.report.scores import remarks
from msrlab.tables.options import rename_options

FILES = Path(__file__).parent / "files"
LONG = {"question": "q", "forecaster": "who", "probability": "p"}
ONE = {"question": "q", "probability": "p"}


def file(text):
    return Upload("f.csv", text.replace(" / ", "\n").encode())


def score(text, result="y", **options):
    return msrlab.score(file(text), result, **options).summary


def brier(summary, name=None):
    found = summary["forecasters"]
    return found[name or next(iter(found))]["brier"]


def said(summary):
    return " ".join(remarks(summary))


@pytest.fixture
def scored(command, monkeypatch):
    monkeypatch.chdir(FILES)

    def run(line):
        done = command("score", *line.split(), "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


@pytest.mark.parametrize(
    ("line", "questions", "expected"),
    [
        ("two_dates.csv --question race --probability p --result won --last", 1, 0.01),
        ("unix_times.csv --question market --probability p --result won --last", 1, 0.01),
        (
            "case_ids.csv --question id --forecaster who --probability p --result won --last",
            3,
            (0.01 + 0.64 + 0.09) / 3,
        ),
        ("tie.csv --result won --missing 0.5", 3, 0.1),
        ("places.csv --question place --result-file places_results.csv --result y", 4, 0.425),
        (
            "null_user.csv --question q --forecaster user --outcome option --probability p "
            "--result answer --forecasters 17",
            1,
            0.09,
        ),
        (
            "case_twins.csv --question q --forecaster user --probability p --result won "
            "--forecasters Ida",
            1,
            0.04,
        ),
        (
            "result_columns.csv --probability home,draw,away --result home_won,drawn,away_won",
            2,
            0.29,
        ),
        (
            "odds.csv --probability bookH,bookD,bookA --odds --result result --result-codes H,D,A",
            2,
            0.3125,
        ),
        ("amounts.csv --result mm --threshold <=0.2", 3, 0.29 / 3),
    ],
)
def test_a_file_gives_its_score(scored, line, questions, expected):
    summary = scored(line)
    assert (summary["questions"], brier(summary)) == (questions, approx(expected))


def test_other_races_names_are_no_stated_zeros(scored):
    summary = scored("own_outcomes.csv --question race --outcome name --probability p --result won")
    found = summary["forecasters"]["p"]
    assert (found["calibration_error"], found["brier_skill"]) == approx((0.4, -0.64))
    assert "an even chance among each question's own outcomes" in said(summary)
    coin = scored(
        "coin_flipper.csv --question q --forecaster who --outcome o --probability p --result won"
    )["forecasters"]["coin"]
    assert (coin["brier_skill"], coin["log_skill"]) == approx((0, 0))


def test_forecasts_made_after_the_result_win_no_verdict(scored):
    summary = scored(
        "after_result.csv --question q --forecaster who --probability p --result won --last "
        "--time made --resolved known --compare Ida,Jon"
    )
    assert (brier(summary, "Ida"), brier(summary, "Jon")) == (0.25, 0.25)
    assert summary["comparison"]["pairs"][0]["better_informed"] is None
    assert "dated after the result): 8 forecasts" in said(summary)


def test_picking_easy_questions_wins_no_rank(scored):
    found = scored("easy_questions.csv --result won")["forecasters"]
    assert found["cherry"]["brier"] < found["full"]["brier"]
    for rank in ("brier_rank", "log_rank"):
        assert [entry[rank] for entry in found.values()] == [1, 2, None, None]
    assert found["cherry"]["brier_adjusted"] == approx(found["full"]["brier"] + 0.01 - 0.0001)


def test_a_thousands_separator_is_no_decimal_comma(command, scored):
    line = "thousands.csv --result result --by liquidity --buckets 2"
    assert "--decimal" in command("score", *line.split()).stderr
    groups = scored(f"{line} --decimal .")["breakdown"]["groups"]
    assert list(groups) == ["50 to 900", "1500 to 250000"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,500", "2.5"], [1500, 2.5]),
        (["1,500", "2,5"], [1.5, 2.5]),
        (["1.500", "2,5"], [1500, 2.5]),
        (["1.500", "1.250.000"], [1500, 1_250_000]),
        (["1,500", "1,250,000"], [1500, 1_250_000]),
        (["$1,500.00", "(9 000)"], [1500, -9000]),
        (["1’500", "0,125"], [1500, 0.125]),
        (["1,500", "20"], None),
        (["1.500", "20"], None),
        (["1,500", "2,5", "2.5"], None),
    ],
)
def test_a_column_s_other_cells_settle_its_decimal_mark(cells, expected):
    text = "size;p;y" + "".join(f"\n{cell};0,5;1" for cell in cells)
    if expected is None:
        with pytest.raises(InputError, match=r"row 2.*thousands separator"):
            score(text, by="size", buckets=2)
    else:
        groups = score(text, by="size", buckets=2)["breakdown"]["groups"]
        assert [float(name.split()[0]) for name in groups] == sorted(expected)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("chance (%),y / 90,1 / 1,0", {}),
        ("% yes,y / 90%,1 / 1,0", {}),
        ("p,y / 90,1 / 1,0", {"percent": True}),
        ("above 3%,y / 0.9,1 / 0.01,0", {}),
        ("p;y / 0,900;1 / 0,010;0", {}),
        ("p,y / 0.9,W / 0.01,l / 0.5,void", {"result_codes": ["W", "L"], "no_result": "void"}),
        ("p,y / 0.9,1 / 0.01,2", {"result_codes": [1, 2]}),
        ("p,y / 0.9,3 / 0.01,2 / 0.4,-999", {"threshold": ">2", "missing": -999}),
        ("p,y / 0.9,1 / 0.01,0 / 0,0", {"missing": 0}),
    ],
)
def test_units_and_codes(text, options):
    assert brier(score(text, **options)) == approx(0.0101 / 2)


def test_amounts_fall_into_several_outcomes_and_odds_lose_their_margin():
    bands = {"probability": ["dry", "light", "heavy"], "threshold": ["<=0.2", "<=4.4"]}
    summary = score("dry,light,heavy,y / .5,.3,.2,0.2 / .5,.3,.2,4.4 / .5,.3,.2,9", **bands)
    assert summary["forecasters"]["forecast"]["log"] == approx(-math.log(0.5 * 0.3 * 0.2) / 3)
    book = {"probability": ["a", "b"], "odds": True}
    assert brier(score("a,b,y / 1.2,3.6,a", **book)) == approx(0.25**2)
    with pytest.raises(InputError, match=r"inverses sum to 0\.83"):
        score("a,b,y / 1.2,,a / 2,2,b", **book)


def test_marks_for_no_forecast_are_counted():
    summary = score("a,b,y / 0.5,0.9,1 / 0.8,,1", missing=0.5)
    assert brier(summary, "a") == approx(0.04) and summary["marked_missing"] == 1


@pytest.mark.parametrize(
    ("text", "time", "note"),
    [
        ("q,a,b,p,y / 1,2030-01-02,2030-01-01,.9,1 / 1,2030-01-01,2030-01-02,.4,1", "a", "by 'a'"),
        ("q,round,p,y / 1,2,.9,1 / 1,1,.4,1", "round", "by 'round'"),
        ("q,size,p,y / 1,7,.4,1 / 1,5,.9,1", "row", "the lowest row"),
    ],
)
def test_a_doubtful_order_is_asked_for_and_then_said(text, time, note):
    with pytest.raises(InputError, match=r"depends on what orders them.*--time"):
        score(text, last=True, **ONE)
    summary = score(text, last=True, time=time, **ONE)
    assert brier(summary) == approx(0.01) and note in said(summary)


@pytest.mark.parametrize(
    "rows",
    [
        "1,2030-01-01,.4,1 / 1,2030-01-02,.9,1 / 1,2030-01-03,,1",
        "1,2030-01-01,oops, / 1,2030-01-02,.9,1",
        "1,2030-01-01,.1,1 / 1,2030-01-02,.4,1 / 1,2030-01-02,.9,1",
        "1,2030-01-02,.9,1 / 1,2030-01-02,.4,1 / 1,2030-01-01,.1,1",
        "1,,.9,1 / 2,soon,7, / 2,soon,8,",
    ],
)
def test_the_last_revision_that_states_something_counts(rows):
    assert brier(score(f"q,day,p,y / {rows}", last=True, **ONE)) == approx(0.01)


@pytest.mark.parametrize("days", [("2030-01-01", "2030-01-02"), ("x", "x")])
def test_a_revision_replaces_the_whole_forecast(days):
    rows = "1,{0},a,.5,a / 1,{0},b,.49,a / 1,{0},c,.01,a / 1,{1},a,.8,a / 1,{1},b,.2,a"
    summary = score("q,day,o,p,y / " + rows.format(*days), last=True, outcome="o", **ONE)
    assert brier(summary) == approx(0.04)


def test_each_column_of_a_wide_table_has_its_own_last_revision():
    summary = score("q,a,b,y / 1,.1,.8,1 / 1,.9,,1", question="q", last=True)
    assert (brier(summary, "a"), brier(summary, "b")) == approx((0.01, 0.04))


def test_a_forecast_on_the_day_of_its_result_counts_unless_the_hour_is_known():
    text = "q,made,known,p,y / 1,2030-01-01,{0},.5,1 / 1,2030-01-02 09:00,{0},.9,1"
    for known, expected in (("2030-01-02", 0.01), ("2030-01-02 08:00", 0.25)):
        assert brier(score(text.format(known), last=True, resolved="known", **ONE)) == approx(
            expected
        )


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("q,who,p,y / 1,a,.9,1 / 1,b,70,0 / 1,b,x,1 / ,b,.5,1", LONG | {"forecasters": "a"}),
        ("q,who,p,y / 1,a,.9, / 1,b,.5,1", LONG | {"forecasters": "a"}),
        ("q,who,p,y / 1,a,.9,1 / 2,a,,void / ,,,", LONG),
        ("q,p / 1,.9", ONE | {"result_file": file("q,y / 1,1 / 2,void / 3,0 / 3,1 / ,1")}),
        ("q,part,p,y / 1,,.9,1 / 1,b,.1,0", {"question": ["q", "part"], "probability": "p"}),
        (
            "q,who,o,p,y / 1,a,u,.9,1 / 1,a,v,.1,0 / 1,b,,.5,1",
            LONG | {"forecasters": "a", "outcome": "o"},
        ),
    ],
)
def test_a_row_that_is_not_needed_blocks_nothing(text, options):
    assert brier(score(text, **options)) == approx(0.01)


def test_names_are_kept_as_written_and_near_twins_are_pointed_out():
    text = "q,who,p,y / 1,Zoé,.9,1 / 2.0,Zoe\u0301,.9,1 / 2,zoé,.5,1 / 1,Nan,.5,1 / 2,Nan,.5,1"
    summary = score(text, **LONG)
    counts = {name: entry["questions"] for name, entry in summary["forecasters"].items()}
    assert list(counts.items())[:3] == [("Zoé", 2), ("zoé", 1), ("Nan", 2)]
    assert summary["questions"] == 2 and "kept apart: 'Zoé' and 'zoé'" in said(summary)


def test_a_loose_join_is_said_and_never_made_between_ids_that_a_file_tells_apart():
    loosely = score("q,p / 06,.9", result_file=file("q,y / 6,1"), **ONE)
    assert "'06' is taken for '6'" in said(loosely)
    exactly = score("q,p / aB,.9 / Ab,.2", result_file=file("q,y / aB,1"), **ONE)
    assert exactly["without_result"] == {"count": 1, "first": ["Ab"]}


def test_outcomes_that_differ_in_case_are_two_if_a_forecast_names_both():
    assert score("q,o,p,y / 1,Aa,.9,Aa / 1,aa,.1,Aa", outcome="o", **ONE)["outcomes"] == [
        "Aa",
        "aa",
    ]
    text = "q,o,p,y / 1,up,.9,up / 1,down,.1,up / 2,Up,.9,up / 2,down,.1,up"
    assert "taken as one: 'up' and 'Up'" in said(score(text, outcome="o", **ONE))


@given(st.integers(0, 999))
def test_questions_with_their_own_outcomes_match_the_definitions(seed):
    random, rows = np.random.default_rng(seed), []
    for q in range(12):
        names = random.choice(30, random.integers(2, 6), replace=False)
        won = random.choice(names)
        for who in "ab":
            chances = random.dirichlet(np.ones(len(names)))
            rows += [
                (q, who, f"o{o}", p, int(o == won)) for o, p in zip(names, chances, strict=True)
            ]
    frame = pd.DataFrame(rows, columns=["q", "who", "o", "p", "y"]).sample(
        frac=1, random_state=seed
    )
    found = msrlab.score(frame, "y", outcome="o", floor=1e-12, **LONG).summary["forecasters"]
    own = frame[frame.who == "a"]
    even, errors = 1 / own.groupby("q").p.transform("size"), own.p - own.y
    assert found["a"]["brier_skill"] == approx(1 - (errors**2).sum() / ((even - own.y) ** 2).sum())
    assert found["a"]["calibration_error"] == approx(
        errors.groupby(own.p // 0.1).sum().abs().sum() / len(own)
    )
    assert found["a"]["confident_misses"] == (own.p < even / 10)[own.y == 1].sum()
    pooled = frame.groupby(["q", "o"])[["p", "y"]].mean()
    assert found["linear_pool"]["brier"] == approx(((pooled.p - pooled.y) ** 2).sum() / 24)


def test_a_set_of_outcomes_that_recurs_has_its_own_base_rate():
    rows = [
        f"{q},{o},{p},{'up' if q % 4 else 'down'}"
        for q in range(20)
        for o, p in (("up", 0.75), ("down", 0.25))
    ]
    text = " / ".join(["q,o,p,y", *rows, "x,ann,.5,bo", "x,bo,.5,bo"])
    summary = score(text, outcome="o", sceptics="p", **ONE)
    assert summary["forecasters"]["p"]["brier_skill"] == approx(0)
    assert [found["rounds"] for found in summary["sceptics"]["p"].values()] == [20, 20, 1, 1]


@given(st.integers(0, 999))
def test_adjusted_scores_match_a_regression_on_questions_and_forecasters(seed):
    random = np.random.default_rng(seed)
    chances = np.where(random.random((15, 5)) < 0.5, random.random((15, 5)), np.nan)
    chances[0], chances[np.arange(15), np.arange(15) % 5] = random.random(5), random.random(15)
    frame = pd.DataFrame(chances, columns=list("abcde")).assign(y=1)
    found = msrlab.score(frame, "y").forecasters.set_index("forecaster").loc[list("abcde")]
    question, who = np.nonzero(~np.isnan(chances))
    design, given = np.hstack([np.eye(15)[question], np.eye(5)[who]]), chances[question, who]
    for name, scores in (("brier", (1 - given) ** 2), ("log", -np.log(given))):
        fit = np.linalg.lstsq(design, scores)[0]
        assert found[f"{name}_adjusted"].tolist() == approx(fit[15:] + fit[:15].mean(), abs=1e-8)
        assert found[f"{name}_rank"].tolist() == (fit[15:].argsort().argsort() + 1).tolist()


def test_who_shares_no_question_with_the_rest_has_no_rank():
    summary = score("a,b,c,y / .6,.7,,1 / ,,.99,1")
    assert [summary["forecasters"][name]["brier_rank"] for name in "abc"] == [2, 1, None]
    assert "no question in common with the rest: 1" in said(summary)


def test_leagues_that_share_no_question_are_ranked_apart():
    summary = score("a,b,c,d,e,y / .6,.7,,,,1 / ,,.9,.8,,1 / ,,,.9,.99,1")
    found = [summary["forecasters"][name] for name in "abcde"]
    assert [(e["league"], e["brier_rank"]) for e in found] == [
        (2, 2),
        (2, 1),
        (1, 1),
        (1, 3),
        (1, 2),
    ]
    assert found[0]["brier_adjusted"] == approx(0.16) and "2 leagues" in said(summary)


def test_options_can_be_told_from_users_text():
    message = "a--b.csv: ann's '--last' and \"it's --on\" need --time (see --result-codes)."
    expected = "a--b.csv: ann's '--last' and \"it's --on\" need TIME (see RESULT-CODES)."
    assert rename_options(message, str.upper) == expected


def test_long_ids_in_a_dataframe_of_floats_join_those_in_a_file():
    frame = pd.DataFrame({"q": [1234567890123456.0, None], "p": [0.9, None]})
    scores = msrlab.score(frame, "y", result_file=file("q,y / 1234567890123456,1"), **ONE)
    assert brier(scores.summary) == approx(0.01)


@pytest.mark.parametrize(
    ("later", "earlier"),
    [
        ("14:00", "09:00"),
        ("Nov 8", "Jun 1"),
        ("8-Nov", "1-Jun"),
        ("11/8", "6/1"),
        ("2022-11", "2022-06"),
        ("2022W44", "2022W01"),
        ("week 9", "week 2"),
        ("08nov2022", "01jun2022"),
        ("00:32:11  8 Nov 2022", "09:32:11 30 Jun 2022"),
    ],
)
def test_rows_do_not_overrule_a_column_that_says_when(later, earlier):
    with pytest.raises(InputError, match="'at' or the rows"):
        score(f"q,at,p,y / a,{later},.9,1 / a,{earlier},.4,1", last=True, **ONE)


def test_dates_as_excel_writes_them_order_revisions_and_ids_do_not():
    dated = "q,at,p,y / a,8-Nov-22,.9,1 / a,1-Jun-22,.4,1"
    with_ids = "q,id,p,y / a,u2,.4,1 / a,u1,.9,1"
    assert [brier(score(text, last=True, **ONE)) for text in (dated, with_ids)] == approx(
        [0.01] * 2
    )


@pytest.mark.parametrize(
    ("known", "late"),
    [("2020-02-01", 0), ("20200201", 0), ("2020-02-01T00:00:00Z", 1), ("1580515200", 1)],
)
def test_a_result_at_midnight_does_not_last_the_day(known, late):
    text = f"q,t,p,y,k / a,2020-01-01T10:00,.9,1,{known} / a,2020-02-01T10:00,1,1,{known}"
    summary = score(text, last=True, resolved="k", **ONE)
    assert (summary["late_forecasts"], brier(summary)) == (late, approx(0.01 * late))


@pytest.mark.parametrize(
    ("text", "threshold", "message"),
    [
        ("a,b,y / .9,.1,3.5%", [">3"], "with a percent sign"),
        ("a,b,y / .9,.1,3.5", [">3%"], "without a percent sign"),
        ("a,b,c / .8,.1,.1", ["<=4.4", "<=0.2"], "narrowest first"),
        ("a,b,c / .8,.1,.1", ["<1", ">=1"], "no amount can give"),
    ],
)
def test_a_threshold_that_cannot_mean_what_it_says_is_refused(text, threshold, message):
    columns = ["a", "b", "c"][: len(threshold) + 1]
    text = text if "y" in text else text.replace(" / ", ",y / ") + ",0"
    with pytest.raises(InputError, match=message):
        score(text, probability=columns, threshold=threshold)


def test_the_code_for_no_result_does_not_drop_a_percentage():
    summary = score("rain %,y / 99,1 / 20,99 / 10,0", missing=99)
    assert (summary["questions"], brier(summary)) == (2, approx((0.01**2 + 0.1**2) / 2))


def test_files_that_tell_01_from_1_may_still_be_joined_despite_case():
    results = file("q,y / NY,1 / 01,0 / 1,1")
    summary = score("q,p / ny,.9 / 01,.1 / 1,.9", result_file=results, **ONE)
    assert (summary["questions"], brier(summary)) == (3, approx(0.01))


@pytest.mark.parametrize("time", [None, "day"])
def test_a_column_with_the_time_of_day_orders_one_days_revisions(time):
    text = (
        "q,day,at,p,y / a,2022-01-02,2:00 PM,.9,1 / a,2022-01-02,9:00 AM,.4,1 / "
        "b,2022-01-01,11:00 PM,.4,1 / b,2022-01-02,9:00 AM,.9,1"
    )
    summary = score(text, last=True, time=time, **ONE)
    assert brier(summary) == approx(0.01) and "by 'day' and 'at'" in said(summary)

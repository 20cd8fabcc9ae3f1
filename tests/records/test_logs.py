"""Real markets' logs, in the layouts in which they are published."""

import json

import pytest
from pytest import approx

import msrlab
from msrlab.report.logs import log_notes
from tests.making import scenario

HEAD = "trader,time,price\n"
SIDES = "trader,time,side,price\nIda,1,yes,0.8\nJon,2,no,0.2\nIda,3,yes,0.8\nJon,4,no,0.2"
MARKETS = "trader,time,slug,price\na,1,x,0.8\nb,2,y,0.1"
UNIX = HEAD + "Ida,1900000000000,0.6\nJon,1900086400000,0.7"
OFFSETS = (
    HEAD + "ann,Fri Mar 01 2024 10:00:00 GMT+0200,0.6\nbob,Fri Mar 01 2024 10:00:00 GMT+0100,0.7"
)


@pytest.fixture
def replay(tmp_path):
    def run(text, duration=10, outcomes=("yes", "no"), **keys):
        (file := tmp_path / "log.csv").write_text(text, "utf-8")
        log = {"file": str(file), "trader": "trader", "time": "time", "price": "price"} | keys
        tables = scenario([{"strategy": "replay", "log": log}], duration=duration)
        return msrlab.run(tables | {"event": {"outcomes": outcomes}})

    return run


def noted(run):
    return " ".join(map(str, log_notes(run.summary)))


def path(run):
    """Each trade's time, and the first outcome's quote after it."""
    quotes = run.quotes.iloc[1:]
    first = quotes[f"quote_{run.summary['outcomes'][0]}"]
    return list(zip(quotes.time, first.round(9), strict=True))


@pytest.mark.parametrize(
    ("text", "keys", "expected"),
    [
        (
            HEAD + "Ida,2030-01-03,0.8\nJon,2030-01-02,0.55\nIda,2030-01-01,0.6",
            {},
            [(0, 0.6), (1, 0.55), (2, 0.8)],
        ),
        (HEAD + "a,2,0.9\nb,2,0.8\nc,1,0.7\nd,1,0.6", {}, [(1, 0.6), (1, 0.7), (2, 0.8), (2, 0.9)]),
        (HEAD + "a,1,0.9\nb,1,0.8", {}, [(1, 0.9), (1, 0.8)]),
        (HEAD + "a,1,0.9\nb,1,0.8", {"order": "newest_first"}, [(1, 0.8), (1, 0.9)]),
        (
            HEAD + "a,2,0.9\nb,1,0.8\nc,2,0.7",
            {"order": "oldest_first"},
            [(1, 0.8), (2, 0.9), (2, 0.7)],
        ),
        (UNIX, {}, [(0, 0.6), (1, 0.7)]),
        (UNIX.replace("000,", ","), {"duration": 1}, [(0, 0.6), (1, 0.7)]),
        (UNIX.replace("000,", ","), {"duration": 2e9}, [(1.9e9, 0.6), (1900086400, 0.7)]),
        (HEAD + "Ida,2030-01-01,\nIda,2030-01-02,0.6", {}, [(0, 0.6)]),
        ("time,price\n2030-01-01,0.55\n2030-01-02,0.6", {"trader": None}, [(0, 0.55), (1, 0.6)]),
        (HEAD + "Ida,1,55\nJon,2,60", {"cents": True}, [(1, 0.55), (2, 0.6)]),
        (
            HEAD + "a,1,$0.60\nb,2,55¢\nc,3,0.5c\nd,4,70%",
            {},
            [(1, 0.6), (2, 0.55), (3, 0.005), (4, 0.7)],
        ),
        (HEAD + "a,1,$0.60\nb,2,1\nc,3,70%", {"cents": True}, [(1, 0.6), (2, 0.01), (3, 0.7)]),
        ("trader,time,yes %\na,1,0.5\nb,2,60", {"price": "yes %"}, [(1, 0.005), (2, 0.6)]),
        (SIDES, {"side": "side"}, [(1, 0.8)]),
        (SIDES, {"side": "side", "outcomes": ["rain", "dry"]}, [(1, 0.8)]),
        (SIDES, {"side": "side", "outcomes": ["No", "Yes"]}, [(1, 0.2)]),
        (SIDES, {"where": {"side": "yes"}}, [(1, 0.8)]),
        (SIDES, {"side": False}, [(1, 0.8), (2, 0.2), (3, 0.8), (4, 0.2)]),
        (
            SIDES.replace("yes", "Up").replace("no", "Down"),
            {"side": "side", "sides": ["up", "down"]},
            [(1, 0.8)],
        ),
        ("trader,time,side,price\na,1,BUY,0.8\nb,2,SELL,0.7", {}, [(1, 0.8), (2, 0.7)]),
        (SIDES.replace("yes", "Buy Yes").replace("no", "Sell No"), {"side": "side"}, [(1, 0.8)]),
        (MARKETS, {"where": {"slug": "x"}}, [(1, 0.8)]),
        (
            "trader,time,side,contractId,price\na,1,yes,71,0.8\nb,2,no,72,0.3",
            {"side": "side", "duration": None},
            [(1, 0.8), (2, 0.7)],
        ),
        (OFFSETS, {}, [(0, 0.6), (1 / 24, 0.7)]),
        (HEAD + "a,1/2/2030,0.6\nb,2/2/2030,0.7", {"day_first": True}, [(0, 0.6), (1, 0.7)]),
    ],
)
def test_the_quote_follows_the_log(replay, text, keys, expected):
    assert path(replay(text, **keys)) == expected


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        (SIDES, {}, "column 'side' may say whose price.*side = \"side\".*side = false"),
        (SIDES.replace("side", "bought"), {}, "column 'bought' may say whose price"),
        (SIDES, {"where": {"side": "no"}}, "may say whose price"),
        (SIDES.replace("yes", "Up").replace("no", "Down"), {}, "may say whose price"),
        (SIDES.replace("no", "Down"), {"side": "side"}, "row 3.*'Down'.*`sides`"),
        (SIDES, {"side": "side", "outcomes": ["yes", "maybe", "no"]}, "'no' is not one of"),
        (MARKETS, {}, "row 3.*several markets.*`where`"),
        (MARKETS.replace("slug", "contractId"), {"side": False}, "several markets"),
        (SIDES.replace("side", "type").replace("yes", "Buy Yes"), {}, "'type' may say whose"),
        (SIDES.replace("side", "took"), {"where": {"took": "no"}}, "'took' may say whose"),
        ("trader,time,outcomeIndex,price\na,1,0,0.8\nb,2,1,0.2", {}, "may say whose"),
        (
            MARKETS.replace("slug", "contract"),
            {"where": {"contract": "y"}, "outcomes": ["x", "y", "z"]},
            "may say whose",
        ),
        (HEAD + "Ida,1,55", {}, "row 2.*cents = true"),
        (HEAD + "Ida,1,-0.2", {}, "row 2.*from 0 to 1"),
        (HEAD + "Ida,1,cheap", {}, "row 2.*is not a price"),
        (HEAD + "Ida,1,", {}, "empty in every row"),
        (HEAD + "a,1,0.6\nb,3,0.6\nc,2,0.6", {}, "row 4.*earlier.*`where`.*`order`"),
        (HEAD + "a,1/2/2030,0.6", {}, "`day_first`"),
        (HEAD + "a,1,0.6", {"duration": None, "prize": "price"}, "Did you mean 'price'"),
    ],
)
def test_an_unclear_log_is_refused_with_the_key_that_settles_it(replay, text, keys, message):
    with pytest.raises(msrlab.InputError, match=message):
        replay(text, **keys)


@pytest.mark.parametrize(
    ("text", "duration"), [(UNIX, 1), (HEAD + "a,2.5,0.7", 2.5), (HEAD + "a,0,0.7", 1)]
)
def test_without_a_duration_the_last_trade_counts_in_the_fixing(replay, tmp_path, text, duration):
    replay(text, duration=None).save(tmp_path / "run")
    for run in (msrlab.load(tmp_path / "run"), msrlab.run(tmp_path / "run/scenario.toml")):
        assert run.time == duration and run.audit() == []
        assert run.summary["markets"]["main"]["fixing"][0] == approx(0.7)


def test_the_last_rows_of_a_resolved_market_are_left_out_and_counted(replay):
    run = replay(HEAD + "a,1,$0.60\nb,2,$0.00\nb,3,$0.99\nc,4,$1.00\nc,5,", duration=None)
    assert path(run) == [(1, 0.6), (3, 0.99)]
    assert "1 row with no price. Left out: 2 rows at 0 or 1" in noted(run)


def test_names_that_differ_in_case_are_pointed_out_or_merged_on_request(replay):
    text = "m," + HEAD + "us,Ida,1,.6\nus,IDA,2,.7\nUS,Jon,3,.8"
    apart, merged = (replay(text, where={"m": "us"}, any_case=case) for case in (False, True))
    assert apart.plan.groups[0].member_names == ["Ida", "IDA"]
    assert "'Ida' and 'IDA' in 'trader' are kept apart" in noted(apart)
    assert "'us' and 'US' in 'm' are kept apart" in noted(apart)
    assert merged.plan.groups[0].member_names == ["Ida", "Jon"] and "apart" not in noted(merged)


@pytest.mark.parametrize(
    ("name", "quote", "trades"),
    [("manifold_bets", 0.7, 8), ("polymarket_trades", 0.36, 7), ("predictit_prices", 0.61, 4)],
)
def test_the_shipped_logs_end_where_they_say(name, quote, trades):
    market = msrlab.run(name).summary["markets"]["main"]
    assert (market["quote"][0], market["trades"]) == (approx(quote), trades)


def test_rows_without_a_price_are_counted(command):
    summary = json.loads(command("run", "predictit_prices", "--json").stdout)
    assert summary["logs"]["traders"]["rows_without_price"] == 1
    assert "1 row with no price" in " ".join(command("run", "predictit_prices").stdout.split())

import json

import pytest
from pytest import approx


@pytest.fixture
def said(command):
    """The exit status, and what was printed with its lines joined."""

    def run(*arguments):
        done = command(*arguments)
        return done.returncode, " ".join((done.stdout + done.stderr).split())

    return run


def test_the_shipped_table_shows_confident_misses_and_a_bias(said):
    options = "--result rained --compare careful,bold --sceptics gloomy,careful --by season"
    status, report = said("score", "rain", *options.split())
    assert status == 0
    assert "bold 2 3 20 0.4084 2025-03-05: yes 1%" in report
    assert "names careful as the better informed" in report
    gloomy, careful = report.split("Sceptics against")[1:]
    assert "which is evidence of bias" in gloomy and "has no evidence of bias" in careful


def test_json_missing_and_names_with_commas(said, tmp_path):
    path = tmp_path / "f.csv"
    path.write_text('"Ng, A",[red]bo,y\n0.8,0,1\n-0.01,0.5,0\n')
    status, message = said("score", path, "--result", "y")
    assert status == 2 and "row 3, column 'Ng, A'" in message and "--missing" in message
    options = ["--result", "y", "--missing", "-0.01", "--forecasters", '"Ng, A", [red]bo']
    found = json.loads(said("score", path, *options, "--common", "--json")[1])["forecasters"]
    assert (found["Ng, A"]["brier"], found["[red]bo"]["log"]) == (approx(0.04), "inf")
    assert "[red]bo 2" in said("score", path, *options)[1]


def test_overlap_is_said_for_one_pair_and_for_many(said, tmp_path):
    path = tmp_path / "f.csv"
    path.write_text("day,a,b,c,y\n" + "2024-01-01,0.9,0.1,0.5,1\n" * 5)
    compare = ["score", path, "--result", "y", "--compare"]
    assert "not a valid account: 4 questions" in said(*compare, "a,b")[1]
    assert said(*compare, "a,b,c")[1].count("(overlap)") == 3


def test_renewals_alone_are_reported_without_a_market(said):
    status, report = said("run", "how_long")
    assert status == 0
    assert "the mean wait is 175.00" in report and "trader" not in report


def test_a_limit_stops_a_logged_trader_short_of_its_price(command, tmp_path):
    (tmp_path / "trades.csv").write_text("who,day,price\nann,0,0.6\nbo,1,0.55\nann,2,0.8\n")
    log = 'log = { file = "trades.csv", trader = "who", time = "day", price = "price" }'
    (tmp_path / "replay.toml").write_text(
        'duration = 2\nevent.outcomes = ["yes", "no"]\n'
        'markets = [{ name = "m", liquidity = 100 }]\n'
        f'[[agents]]\nname = "traders"\nstrategy = "replay"\n{log}'
    )
    for limit, quote in (("inf", 0.8), (50, 0.57327007)):
        options = ["--set", f"rules.position_limit={limit}", "--json"]
        summary = json.loads(command("run", tmp_path / "replay.toml", *options).stdout)
        assert summary["markets"]["m"]["quote"][0] == approx(quote)

"""Other people's files give other people's answers."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit, logit

import msrlab

NINE = ["ASSA", "CLIM120", "DAFFS", "GDAFFS", "MCEVOL", "MCSTAT", "NICT", "NOAA", "SIDC"]


@pytest.fixture
def flares(shared):
    return shared / "data/solar_flares/SF.FC.C1.csv"


@pytest.fixture
def findings(shared):
    return shared / "data/replication_markets"


def test_solar_flare_scores(flares):
    for table in (flares, pd.read_csv(flares)):
        scores = msrlab.score(table, "rlz.C1", forecasters=NINE, missing=-0.01, common=True)
        found = scores.forecasters.set_index("forecaster").loc[["NOAA", "SIDC", "ASSA", "MCSTAT"]]
        assert found.questions.tolist() == [577] * 4
        assert found.brier.tolist() == approx([0.144097, 0.171816, 0.183755, 0.192874], abs=5e-7)
        assert found.log.tolist() == approx([0.449395, 0.515275, np.inf, 0.586536], abs=5e-7)


def test_a_mark_for_missing_is_never_scored(flares):
    with pytest.raises(msrlab.InputError, match=r"row 157, column 'MCEVOL': '-0.01'.*--missing"):
        msrlab.score(flares, "rlz.C1")


def test_noaa_against_sidc(flares):
    scores = msrlab.score(flares, "rlz.C1", missing=-0.01, compare=["NOAA", "SIDC"])
    (pair,) = scores.summary["comparison"]["pairs"]
    assert (pair["questions"], pair["better_informed"]) == (731, "NOAA")
    assert pair["bits"] == approx(54.579087, abs=5e-7)
    assert pair["against"]["SIDC"]["first_crossing"] == 71
    assert scores.account("NOAA", "SIDC").bits.iloc[-1] == pair["bits"]


def test_the_market_calls_75_findings_and_the_survey_68(findings):
    joined = {"question": "finding_id", "result_file": findings / "All Study Data.csv"}
    market, survey = (
        msrlab.score(findings / name, "replicated", **joined, **layout).summary["forecasters"]
        for name, layout in (
            ("All Market Data.csv", {"probability": "price", "last": True}),
            ("All Survey Data.csv", {"probability": "response", "forecaster": "forecaster_id"}),
        )
    )
    assert (market["price"]["favourite_won"], market["price"]["questions"]) == (75, 103)
    assert (survey["linear_pool"]["favourite_won"], survey["linear_pool"]["questions"]) == (68, 103)


def test_flu_scores_match_a_join_in_pandas(shared):
    paths = [shared / f"data/flusight/rate_change_{name}.csv" for name in ("forecasts", "outcomes")]
    key = ["target_end_date", "location"]
    layout = {"forecaster": "model_id", "probability": "value", "outcome": "output_type_id"}
    compare = ["PSI-PROF", "UMass-flusion"]
    scores = msrlab.score(
        paths[0], "oracle_value", result_file=paths[1], on=key, compare=compare, **layout
    )
    rows = pd.merge(*map(pd.read_csv, paths), on=[*key, "output_type_id"])
    brier = ((rows.value - rows.oracle_value) ** 2 * 5 / 2).groupby(rows.model_id).mean()
    found = scores.forecasters.set_index("forecaster").brier
    assert (scores.summary["questions"], len(brier)) == (112, 22)
    assert found[brier.index].tolist() == approx(brier.tolist(), abs=1e-4)
    assert scores.summary["comparison"]["pairs"][0]["overlapping"] == 75


def test_a_real_market_replayed(shared):
    run = msrlab.run(shared / "examples/real_trades.toml")
    market = run.summary["markets"]["finding"]
    assert (market["trades"], run.summary["agents"]["traders"]["members"]) == (68, 45)
    assert market["quote"][0] == approx(0.291327, abs=5e-7)
    assert market["maker_payoff"] == approx([540.161751, -348.786109], abs=5e-7)


def test_replayed_sizes_match_the_log_in_all_24_ml2_markets(shared, findings):
    markets = (
        pd.read_csv(findings / "All Market Data.csv")
        .query("project == 'ML2'")
        .groupby("finding_id")
    )
    assert len(markets) == 24
    for finding, logged in markets:
        where = {"agents.traders.log.where.finding_id": finding}
        trades = msrlab.run(shared / "examples/real_trades.toml", overrides=where).trades
        assert trades["size"].tolist() == approx(logged.transaction_shares.abs().tolist(), abs=0.05)


def test_under_a_position_limit_logged_traders_go_as_far_as_it_allows(shared, findings):
    held, quotes = Counter(), []
    for trade in (
        pd.read_csv(findings / "All Market Data.csv").query("finding_id == 80").itertuples()
    ):
        wanted = held[trade.forecaster_id] + 1000 * logit(trade.price) - held.total()
        held[trade.forecaster_id] = np.clip(wanted, -50, 50)
        quotes.append(expit(held.total() / 1000))
    run = msrlab.run(shared / "examples/real_trades.toml", overrides={"rules.position_limit": 50})
    moved = np.flatnonzero(np.abs(np.diff(quotes, prepend=0.5)) > 1e-12)
    assert run.quotes.quote_replicates[1:].tolist() == approx(np.take(quotes, moved).tolist())
    assert run.agents.position_finding.max() == approx(50)

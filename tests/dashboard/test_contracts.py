from pytest import approx

import msrlab
from tests.contracts.lenders import lenders
from tests.dashboard.pages import charts_of, control, text_of


def drawn(app, column):
    chart, *_ = charts_of(app)
    return next(frame for frame in chart["datasets"].values() if column in frame)


def test_a_contract_opens_on_its_payments_its_interval_and_its_offers(dashboard):
    app = dashboard("haggling")
    assert control(app, "button_group", "View").value == "Contracts"
    for words in ("high 40.0% 20.0% +10,000", "needs at least -2,000", "Agreed fee 400.00"):
        assert words in text_of(app)
    assert drawn(app, "fee")["fee"].tolist() == approx(
        msrlab.run("haggling").offers["fee"].tolist()
    )


def test_long_talks_are_thinned_to_both_sides_and_the_last_offer(dashboard):
    talks = {"protocol": "alternating", "tactics": ["conceding"] * 2, "patience": [1, 1]}
    offers = drawn(dashboard(lenders(**talks, round_time=0.05)), "fee")
    assert 10 < len(offers) < 45 and offers["accepted"].iloc[-1]
    assert set(offers["proposer"]) == {"Stress", "Resilience"}


def test_no_deal_is_explained_and_names_stay_text(dashboard):
    tables = lenders(definition="<b>[a](b)</b>")
    tables["agents"][0]["cash"] = 5
    said = text_of(dashboard(tables))
    assert "No deal: Stress must lock 10,000" in said and "<b>[a](b)</b>" in said


def test_another_contract_can_be_chosen(dashboard):
    app = dashboard("staged_settlement")
    assert "stages add up" in text_of(app)
    assert "do not add up" in text_of(app.main.selectbox[-1].select("brier").run())


def test_meetings_show_marginal_prices_closing_in(dashboard):
    prices = drawn(dashboard("bilateral"), "state_price").set_index("time")
    gaps = prices["highest"] - prices["lowest"]
    assert gaps[0].min() > 0.2 and gaps[60].max() < 1e-3


def test_a_misreport_is_shown(dashboard):
    assert "Declared by doubter 87.6%" in text_of(dashboard("both_misreport", "Contracts"))


def test_payments_are_said_to_be_before_the_fee(dashboard):
    assert "Payments are before the fee" in text_of(dashboard("protection", "Contracts"))

import pytest
from pytest import approx

from tests.dashboard.pages import control, data_of, go_to, text_of, turn_to


@pytest.mark.parametrize("name", ["maturities", "buy_a_decision"])
def test_views_name_questions_and_not_their_combinations(dashboard, name):
    app = dashboard(name, "Replay")
    for view in ("Replay", "Why this quote", "Traders", "What if"):
        text = text_of(turn_to(app, view))
        options = [option for box in app.get("selectbox") for option in box.options]
        assert "Error" not in text
        assert ("It trades jams, given project = bridge." in text) == (name == "buy_a_decision")
        assert " & " not in " ".join([text, *options])


def test_a_trader_is_shown_by_question(dashboard):
    app = go_to(dashboard("maturities", "Traders"), 0)
    control(app, "selectbox", "Agent").set_value("borrower").run()
    control(app, "selectbox", "Question").set_value("september").run()
    prices = data_of(app, "prices")
    assert prices[prices.line == "Belief"].value.tolist() == approx([0.6, 0.4])
    assert "Quote" not in set(prices.line)  # The market on show trades another question.

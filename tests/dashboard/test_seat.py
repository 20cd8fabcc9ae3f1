"""A person in an agent's place."""

import math
import shutil

from playwright.sync_api import expect
from pytest import approx

import msrlab
from tests.dashboard import browsing
from tests.dashboard.pages import control, tab_of, text_of, turn_to
from tests.making import scenario

SEAT = "Take a seat"
TRADER = {"belief": [0.7, 0.3], "risk_tolerance": 100, "times": [1, 2, 3]}


def click(app, label, **typed):
    for box, value in typed.items():
        control(app, "text_input", box.replace("_", " ")).set_value(value).run()
    control(app, "button", label).click().run()
    assert not app.exception
    return text_of(app)


def test_slips_and_detours_lose_nothing_and_the_gains_are_the_closed_forms(dashboard):
    app = dashboard(scenario([TRADER], opening=[0.5, 0.5], rules={"position_limit": 50}), SEAT)
    assert "Error: type a whole number" in click(app, "Take the seat", Seed="1.5")
    click(app, "Take the seat", Seed="")
    assert "Buy 80.00 0 50.00" in click(app, "Buy", Shares="80")
    for slip in ("", "ten", "-3", "nan", "true", "1e99"):
        assert "Error: type a number of shares" in click(app, "Sell", Shares=slip)
    assert "Error: type a time from 1 to 100" in click(app, "Wait", Until_time="0.5")
    assert "Time 3 of 100" in click(app, "Wait", Until_time="2.5")
    assert "Time 1 of 100" in click(app, "Undo")
    click(app, "Leave the seat")
    click(app, "Undo")
    turn_to(turn_to(app, "Replay"), SEAT)
    assert len(tab_of(app).work.game.moves) == 1
    said = click(app, "Wait to the end")
    yours = -100 * math.log(0.7 * math.exp(-0.5) + 0.3) - 100 * math.log((math.exp(0.5) + 1) / 2)
    best = -200 * math.log(math.sqrt(0.35) + math.sqrt(0.15))
    assert f"Your gain {yours:+.2f} The utility strategy's {best:+.2f}" in said
    click(app, "Replay this run")
    assert tab_of(app).subject.run.summary["agents"]["a0"]["gain"] == approx(yours)


def test_the_news_is_only_what_has_reached_this_member(dashboard):
    def signal(name, time, **keys):
        law = {"values": ["up", "down"], "likelihood": [[0.8, 0.2], [0.2, 0.8]], "value": "down"}
        return {k: v for k, v in {"name": name, "times": [time], **law, **keys}.items() if v}

    tables = scenario([TRADER | {"count": 2}, TRADER], opening=[0.5, 0.5])
    tables["signals"] = [signal("poll", 0), signal("tip", 1, private=True), signal("late", 2)]
    tables["signals"] += [signal("leak", 0, to=["a1"]), signal("dear", 0, cost=99, value=None)]
    tables["signals"] += [signal("cheap", 0, cost=0.01, value=None)]
    tables["event"]["truth"] = [0.5, 0.5]
    said = click(dashboard(tables, SEAT), "Take the seat")
    assert "poll: down" in said and said.count("tip, to you alone: down") == 1
    assert "leak" not in said and "late:" not in said and "dear" not in said
    assert said.count("cheap") == said.count("cheap, bought for 0.01:") == 1


def test_a_person_trades_reloads_saves_and_replays(page, tmp_path):
    browsing.turn_to(page, SEAT)
    page.get_by_role("button", name="Take the seat").click()
    page.get_by_role("textbox", name="Shares").fill("25")
    page.get_by_role("button", name="Buy").dblclick()
    order = page.get_by_role("cell", name="Buy 25.00 yes")
    expect(order).to_have_count(1)
    page.reload()
    expect(order).to_have_count(1)
    expect(page.locator("svg.marks")).to_contain_text("Quote")
    page.get_by_role("button", name="Wait to the end").click()
    expect(page.locator(".msr-figures")).to_contain_text("Your gain")
    expect(page.locator("[data-test-script-state=notRunning]")).to_be_attached()
    with page.expect_download() as download:
        page.get_by_role("button", name="run.zip").click()
    shutil.unpack_archive(download.value.path(), tmp_path, "zip")
    saved = msrlab.load(tmp_path / "run")
    assert saved.trades.query("account == 0")["size"].tolist() == [25] and saved.audit() == []
    page.get_by_role("button", name="Replay this run").click()
    expect(page.locator(".player .play")).to_be_visible()
    expect(page.get_by_text("were given by hand")).to_be_visible()

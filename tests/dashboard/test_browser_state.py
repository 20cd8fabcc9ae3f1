"""In Chromium: work outlasts uploads, reloads and other tabs, and playback does as it is told."""

import re

import tomli_w
from playwright.sync_api import expect

from tests.dashboard.browsing import open_example, turn_to, upload
from tests.dashboard.examples import pair


def at_rest(page):
    """The time that the figures are for, once the server has answered every move."""
    expect(page.locator(".player")).to_have_attribute("aria-busy", "false")
    return page.locator(".player .time").inner_text()


def test_work_outlasts_uploads_another_tab_a_reload_and_back(page, server):
    title, limit = page.locator(".msr-title"), page.get_by_role("textbox", name="Position limit")
    upload(page, "one.toml", tomli_w.dumps(pair(title="One")))
    expect(title).to_have_text("One")
    turn_to(page, "What if")
    limit.fill("5")
    limit.press("Enter")
    changed = page.get_by_text("rules.position_limit: 5")
    expect(changed).to_be_visible()

    upload(page, "one.toml", "duration = ")
    expect(page.get_by_role("alert")).to_contain_text("is not valid TOML")
    expect(changed).to_be_visible()
    upload(page, "one.toml", tomli_w.dumps(pair(title="Mended")))
    expect(title).to_have_text("Mended")
    expect(limit).to_have_value("5")

    other = page.context.new_page()
    other.goto(f"{server.address}/?open=hedger&view=Traders&time=7")
    expect(other.locator(".player .time")).to_have_text("time 7")
    open_example(other, "round_trip")
    expect(other).to_have_url(re.compile("open=round_trip"))
    other.close()

    upload(page, "two.toml", tomli_w.dumps(pair(title="Two")))
    expect(title).to_have_text("Two")
    page.get_by_role("button", name="Previous trade").click()
    expect(page).to_have_url(re.compile("upload=two.toml.*time=10"))
    page.reload()
    expect(page.locator(".player .time")).to_have_text("time 10")
    page.go_back()
    expect(title).to_have_text("Mended")
    expect(changed).to_be_visible()
    page.go_forward()
    expect(title).to_have_text("Two")


def test_on_a_slow_computer_each_click_counts_once(page, server):
    page.goto(f"{server.address}/?open=round_trip")
    play, time = page.locator(".player .play"), page.locator(".player .time")
    expect(time).to_have_text("time 100")
    page.context.new_cdp_session(page).send("Emulation.setCPUThrottlingRate", {"rate": 4})
    page.get_by_label("Speed").select_option("0.1")
    for _ in range(3):
        before = at_rest(page)
        play.click()
        expect(time).not_to_have_text(re.compile(f"^({before}|time 0)$"))
        play.click()
        paused = at_rest(page)
        page.wait_for_timeout(400)
        assert (play.inner_text(), at_rest(page)) == ("Play", paused)
    page.get_by_role("slider").press("Home")
    assert at_rest(page) == "time 0"

    for _ in range(2):  # At the second, the whale pushes the quote and sells at once.
        page.get_by_role("button", name="Next event").click()
    assert at_rest(page) == "time 80, after 2 of 2 trades then"
    page.get_by_role("button", name="Previous trade").click()
    expect(page.locator(".msr-figures")).to_contain_text("Quote for yes90.0%")


def test_a_step_during_playback_goes_to_the_next_trade_and_stays(page):
    upload(page, "long.toml", tomli_w.dumps(pair(duration=11)))
    expect(page.locator(".player .time")).to_have_text("time 11")
    page.context.new_cdp_session(page).send("Emulation.setCPUThrottlingRate", {"rate": 4})
    page.get_by_label("Speed").select_option("0.01")
    page.locator(".player .play").click()
    expect(page.locator(".player .time")).to_contain_text("time 0.0")
    page.get_by_role("button", name="Next trade").click()
    assert at_rest(page) == "time 2"
    expect(page.locator(".player .play")).to_have_text("Play")


def test_a_study_outlasts_a_change_of_view_a_reload_and_the_end_of_another(page, server):
    def start(tab, replications):
        study = {"replications": replications, "vary": {"rules.position_limit": [5, 50]}}
        upload(tab, "study.toml", tomli_w.dumps(pair(title="Mine", study=study)))
        turn_to(tab, "Studies")
        tab.get_by_role("button", name="Run the study").click()
        expect(tab.get_by_role("button", name="Run the study")).to_be_hidden()

    other = page.context.new_page()
    other.goto(server.address)
    start(other, 400_000)
    start(page, 8_000)
    other.get_by_role("button", name="Stop the study").click()
    expect(other.get_by_role("button", name="Run the study")).to_be_visible()
    other.close()
    turn_to(page, "Traders")
    expect(page).to_have_url(re.compile("view=Traders"))
    page.reload()
    turn_to(page, "Studies")
    expect(page.get_by_role("heading", name="Assumptions")).to_be_visible()

"""The dashboard in Chromium. The `page` fixture fails any test that asks for an outside address."""

import csv
import re
import tomllib

import psutil
import tomli_w
from playwright.sync_api import expect

from tests.dashboard.browsing import downloaded, turn_to, upload
from tests.dashboard.examples import ODD_NAMES, oddly_named


def test_a_user_plays_scrubs_changes_a_rule_and_downloads(page, server):
    figures, play = page.locator(".msr-figures"), page.locator(".player .play")
    expect(figures).to_contain_text("Quote for yes95.2%")
    expect(page.locator("svg.marks").first).to_contain_text("Geometric pool")
    expect(play).to_contain_text("Play")

    play.click()
    expect(page.get_by_text(re.compile(r"Latest trades, of [1-9]\d so far"))).to_be_visible()
    expect(play).to_contain_text("Pause")
    play.click()
    expect(play).to_contain_text("Play")

    page.get_by_role("slider").press("Home")
    expect(figures).to_contain_text("Quote for yes89.5%")
    positions = page.locator("svg.marks").last  # All are 0, and its axis still has a range.
    expect(positions).to_contain_text("0.00.20.40.60.81.0Position (shares)")
    track = page.get_by_role("slider").bounding_box()
    page.mouse.click(track["x"] + 0.8 * track["width"], track["y"] + 0.5 * track["height"])
    expect(figures).to_contain_text(re.compile(r"Quote for yes9[45]\.\d%"))

    turn_to(page, "What if")
    page.get_by_role("textbox", name="Position limit").fill("500")
    page.keyboard.press("Enter")
    expect(page.get_by_role("row", name="Quote 95.2% 89.5%")).to_be_visible()
    page.get_by_role("textbox", name="Position limit").fill("1,000")  # And no Enter.
    page.get_by_role("button", name="Download").click()
    assert tomllib.loads(downloaded(page, "changed.toml"))["rules"] == {"position_limit": 1000}

    sockets = psutil.Process(server.process).net_connections()
    assert {end.ip for each in sockets for end in (each.laddr, each.raddr) if end} == {"127.0.0.1"}


def test_an_uploads_names_stay_text(page):
    upload(page, "odd.toml", tomli_w.dumps(oddly_named()))
    expect(page.locator(".msr-title")).to_have_text(ODD_NAMES[0])
    for name in ODD_NAMES:
        expect(page.get_by_role("cell", name=name, exact=True).first).to_be_visible()
    expect(page.locator(".st-key-menus")).to_contain_text(ODD_NAMES[2])
    expect(page.locator("svg.marks").first).to_contain_text(f"Quote for {ODD_NAMES[0]}")
    assert page.get_by_test_id("stMain").locator("img, a, b, em, .katex").count() == 0
    expect(page.locator("[data-test-script-state=notRunning]")).to_be_attached()
    agents = {row["agent"] for row in csv.DictReader(downloaded(page, "trades.csv").splitlines())}
    assert agents == {*ODD_NAMES[:2], "'=1+1"}

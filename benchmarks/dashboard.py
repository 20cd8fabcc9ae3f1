"""The dashboard in a real browser, on a saved run of a million trades."""

import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
from playwright.sync_api import Page

import msrlab
from benchmarks.browser import NO_BROWSER, chromium, find_browser, serving
from benchmarks.measure import Figure

MOVES = 12
WATCH, READINGS = 24, 8  # Memory is read this often in the first and the last so many seconds.
CURSOR = '.st-key-cursor-chart .mark-rule line[stroke-width="1.5"]'
# Milliseconds from the press of a key until the chart's cursor has moved and been painted.
TIME_A_MOVE = """selector => {
  const place = () => document.querySelector(selector)?.getAttribute("transform");
  const before = place();
  window.moved = new Promise(done => addEventListener("keydown", () => {
    const start = performance.now();
    const look = () => place() && place() !== before
      ? setTimeout(() => done(performance.now() - start)) : requestAnimationFrame(look);
    look();
  }, {once: true, capture: true}));
}"""


def figures(playback: float = 60) -> Iterator[Figure]:
    if not find_browser():
        print(f"  skipped: {NO_BROWSER}")
        return
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        run = msrlab.run("crowd", overrides={"duration": 11})
        run.save(saved := Path(folder) / "run")
        yield Figure("Trades in the run", len(run.tape.trades.time) / 1e6, "million", at_least=1)
        with serving(str(saved)) as server:
            page, start = (
                browser.new_page(viewport={"width": 1440, "height": 900}),
                time.monotonic(),
            )
            page.goto(server.address, wait_until="commit")
            page.wait_for_selector(".st-key-cursor-chart .mark-line path", state="attached")
            yield Figure(
                "From loading to the first chart", time.monotonic() - start, "s", at_most=3
            )
            page.get_by_role("slider").focus()
            page.wait_for_timeout(2000)
            moves = [_move(page) for _ in range(MOVES)]
            yield Figure("A move of the cursor, median", statistics.median(moves), "s", at_most=0.3)
            yield from _growth(page, psutil.Process(server.process), playback)


def _move(page: Page) -> float:
    page.evaluate(TIME_A_MOVE, CURSOR)
    page.keyboard.press("PageDown" if page.evaluate("window.odd ^= 1") else "PageUp")
    seconds: float = page.evaluate("window.moved") / 1000
    page.wait_for_timeout(300)
    return seconds


def _growth(page: Page, server: psutil.Process, seconds: float) -> Iterator[Figure]:
    tools, play = page.context.new_cdp_session(page), page.locator(".player .play")

    def after_playing(span: float) -> tuple[float, float]:
        end = time.monotonic() + span
        while time.monotonic() < end:
            if "Play" in play.inner_text():
                play.click()
            page.wait_for_timeout(1000)
        tools.send("HeapProfiler.collectGarbage")
        return server.memory_info().rss / 1e6, tools.send("Runtime.getHeapUsage")["usedSize"] / 1e6

    def trough() -> list[float]:
        """Charts start afresh now and then, so memory rises and falls."""
        readings = [after_playing(WATCH / READINGS) for _ in range(READINGS)]
        return [min(each) for each in zip(*readings, strict=True)]

    before = trough()
    after_playing(seconds - WATCH)
    after = trough()
    for name, first, last in zip(("server", "page"), before, after, strict=True):
        label = f"Growth of the {name}'s memory in {seconds:g} s of playback"
        yield Figure(label, last - first, "MB", at_most=10)


if __name__ == "__main__":  # `python -m benchmarks.dashboard 600` plays for ten minutes.
    for figure in figures(float(sys.argv[1])):
        print(f"{figure.name}: {figure.value:.3g} {figure.unit}")

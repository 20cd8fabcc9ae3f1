from playwright.sync_api import expect


def test_the_opening_page_draws_a_chart(page):
    expect(page.locator(".vega-embed svg.marks").first).to_be_visible(timeout=60_000)

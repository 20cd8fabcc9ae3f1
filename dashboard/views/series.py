"""Series: who gains wealth from round to round, and where that takes the fixing."""

from msrlab.dashboard.charts import draw
from msrlab.dashboard.tables import download_csv
from msrlab.dashboard.view import View
from msrlab.dashboard.words import caption
from msrlab.figures.series import cash, cash_frame, fixings
from msrlab.subjects import Subject


def show(subject: Subject) -> None:
    run = subject.run
    series = run.series
    assert series is not None
    draw(cash(series))
    for listing in run.plan.listings[:1]:
        draw(fixings(series, run.summary, listing.name))
    caption("The other views show the first round.")
    download_csv("cash", lambda: cash_frame(series))


def _has_series(subject: Subject) -> bool:
    return subject.plan is not None and subject.plan.scenario.series is not None


VIEW = View("Series", show, _has_series, _has_series)

"""A run that 0.1.0 saved under a loss limit, an exemption and a largest order."""

import math
from pathlib import Path

import numpy as np

import msrlab
from msrlab.runs.report import render

SAVED = Path(__file__).parent / "format_1_limits"


def test_it_is_still_a_true_record_though_a_rerun_differs(tmp_path):
    run = msrlab.load(SAVED)
    assert not np.allclose(
        msrlab.run(SAVED / "scenario.toml").quotes.iloc[-1, 2:].tolist(),
        run.quotes.iloc[-1, 2:].tolist(),
    )
    run.save(tmp_path / "again")
    for opened in (run, msrlab.load(tmp_path / "again")):
        assert opened.audit() == []
        assert (opened.agents["own_limit"] == math.inf).all()
        assert opened.trades.cut_by[0] == "loss_limit, max_order"
        assert (
            opened.at(6).summary["agents"]["hedger"]["orders_cut"]
            == run.summary["agents"]["hedger"]["orders_cut"]
        )
        assert "  hedging" in [
            str(cell)
            for part in render(opened.summary, "")
            for column in getattr(part, "columns", ())
            for cell in column.cells
        ]

"""The shipped election study shows what its description says, here on fewer replications."""

from pytest import approx

import msrlab


def test_an_exemption_serves_the_firms_as_a_looser_limit_does_but_not_the_whale():
    fewer = {"study.replications": 40, "study.attack.replications": 1}
    tight, exempt, loose, _ = msrlab.study(
        "election_rulebook", 1, overrides=fewer
    ).cells.itertuples()
    distortions = [cell.distortion for cell in (tight, exempt, loose)]
    assert distortions == approx([0.04, 0.04, 0.15], abs=0.015)
    assert loose.hedger_gain / tight.hedger_gain == approx(2, abs=0.2)
    assert exempt.hedger_gain > 0.9 * loose.hedger_gain
    assert exempt.chosen and tight.fees > 0

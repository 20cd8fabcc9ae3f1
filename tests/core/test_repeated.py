import numpy as np
import pytest

from msrlab.agents.utility.exponential import _certainty_equivalent
from msrlab.exchange.compiled.repeated import PATIENCE, Repeated


@pytest.mark.parametrize("tolerance", [2.0, 3])  # The second brings a second variant.
def test_a_repeated_call_reaches_the_variant_for_its_types(tolerance):
    repeated, belief = Repeated(_certainty_equivalent), np.array([0.25, 0.75])
    for call in range(PATIENCE + 2):
        wealth = np.array([call / 9, 1.0])
        found = repeated.call((np.log(belief), belief, wealth, tolerance))
        assert found == pytest.approx(-tolerance * np.log(belief @ np.exp(-wealth / tolerance)))

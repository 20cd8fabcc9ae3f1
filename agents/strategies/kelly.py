"""The trader with log utility (Kelly 1956).

It stakes a fraction f of its cash and sets the rest aside. As a price taker it then ends with
(1 - f) W + f W p/π, which is the fraction f of the full Kelly bet.
"""

from dataclasses import replace

from msrlab.agents.strategies import utility
from msrlab.agents.utility import LOG

TRAITS = replace(utility.TRAITS, member_fields={"size": "fraction"}, utility=LOG)

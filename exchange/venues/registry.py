"""The venues, by the `kind` that names them in a scenario."""

from msrlab.exchange.venues.book import OrderBook
from msrlab.exchange.venues.constant_product import ConstantProductRule
from msrlab.exchange.venues.lmsr import LogarithmicRule
from msrlab.exchange.venues.quadratic import QuadraticScoringRule
from msrlab.exchange.venues.seam import Venue
from msrlab.exchange.venues.square_loss import SquareLossRule

VENUES: dict[str, Venue] = {
    "lmsr": LogarithmicRule(),
    "quadratic": QuadraticScoringRule(),
    "constant_product": ConstantProductRule(),
    "square_loss": SquareLossRule(),
    "book": OrderBook(),
}

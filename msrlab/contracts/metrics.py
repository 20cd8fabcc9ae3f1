"""The metrics of a run's bilateral business."""

from msrlab.exchange.arrays import spans
from msrlab.simulation.world import World


def deal_metrics(world: World, traded: float) -> dict[str, float]:
    """`traded` is the volume on the exchange."""
    _, deals, journal = world.tape
    dealt = float(spans(deals.payoff).sum())
    metrics = {"deals": len(deals.time), "deal_volume": dealt}
    if dealt + traded:
        metrics["bilateral_share"] = dealt / (dealt + traded)
    metrics |= {f"agreed.{contract.name}": 0.0 for contract in world.plan.scenario.contracts}
    for offer in journal.rows("offers"):
        if offer["accepted"]:
            name = offer["contract"]
            metrics[f"agreed.{name}"], metrics[f"fee.{name}"] = 1.0, offer["fee"]
            metrics[f"surplus.{name}"] = offer["buyer_max_fee"] - offer["seller_min_fee"]
    return metrics

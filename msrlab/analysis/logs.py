"""How each replayed log was read."""

from typing import Any

from msrlab.scenario.plan import Plan


def logs_summary(plan: Plan) -> dict[str, Any]:
    logs = {
        group.name: {
            "rows": len(group.log.time),
            "rows_without_price": group.log.contents.without_price,
            "rows_at_0_or_1": group.log.contents.at_certainty,
            "newest_first": group.log.contents.newest_first,
            "dated": group.log.contents.dated,
            "notes": group.log.contents.notes,
        }
        for group in plan.groups
        if group.log is not None
    }
    return {"logs": logs} if logs else {}

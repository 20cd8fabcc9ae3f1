"""Words on figures."""


def in_market(name: str) -> str:
    return f"market {name}"


def at_time(time: float) -> str:
    return f"time {time:.6g}"

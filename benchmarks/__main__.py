"""`python -m benchmarks [SUITE...]`. A suite is a module here with a `figures()` generator."""

import pkgutil
import platform
import sys
from importlib import import_module

import benchmarks
from benchmarks.measure import Figure, yardstick


def verdict(figure: Figure) -> str:
    if figure.at_least is not None:
        return (
            f"at least {figure.at_least:g}{'' if figure.value >= figure.at_least else ', MISSED'}"
        )
    if figure.at_most is not None:
        return f"at most {figure.at_most:g}{'' if figure.value <= figure.at_most else ', MISSED'}"
    return ""


def main() -> None:
    print(
        f"Python {platform.python_version()}; the yardstick is {yardstick():,.0f} events a second"
    )
    found = [module.name for module in pkgutil.iter_modules(benchmarks.__path__)]
    for name in sys.argv[1:] or [name for name in found if not name.startswith("_")]:
        if figures := getattr(import_module(f"benchmarks.{name}"), "figures", None):
            print(f"\n{name}")
            for figure in figures():
                measured = f"{figure.value:8.3g} {figure.unit:<14}"
                print(f"  {figure.name:<58}{measured}{verdict(figure)}", flush=True)


if __name__ == "__main__":
    main()

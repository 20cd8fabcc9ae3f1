"""`msrlab schema`."""

from msrlab.cli.output import print_json


def schema() -> None:
    """Print a JSON Schema of scenario files, for your editor."""
    from msrlab.scenario.schema import scenario_schema

    print_json(scenario_schema())

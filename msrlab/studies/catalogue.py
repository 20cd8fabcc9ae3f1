from msrlab.scenario.metrics import describe as describe

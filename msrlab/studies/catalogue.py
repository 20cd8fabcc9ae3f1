from msrlab.analysis.catalogue import describe as describe

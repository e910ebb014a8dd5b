"""The names that settings take. The command line reads them without importing anything heavy."""

METHODS = ("neural", "exemplar", "graph")
DETECTORS = ("yunet", "viola-jones")
DEVICES = ("cpu", "cuda")
FALSE_NAME_RATE = 0.01

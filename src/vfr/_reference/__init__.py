"""The plain-Python twin of each kernel: the tests' oracle, never a run-time fallback."""

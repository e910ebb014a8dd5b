"""Reading a time as people write it."""

import re


def parse_time(text: str) -> float:
    """Seconds, from seconds, `M:SS` or `H:MM:SS`. Raises `ValueError` for anything else."""
    if not re.fullmatch(r"(\d+:){0,2}(\d+\.?\d*|\.\d+)", text):
        raise ValueError(f"{text!r} is not seconds, M:SS or H:MM:SS")
    return float(sum(float(part) * 60**place for place, part in enumerate(text.split(":")[::-1])))

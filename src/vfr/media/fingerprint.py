"""Telling files apart by their content, at a cost that does not grow with their size."""

import hashlib
import os
from pathlib import Path

from vfr.media.files import Source, check_file

_BLOCKS, _BLOCK_BYTES = 32, 2**16


def fingerprint(source: Source) -> str:
    """A hash of a file's size and of evenly spread blocks, the first and last among them.

    It covers all of a file of up to 2 MB.
    """
    check_file(os.fspath(source))
    with Path(source).open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        digest = hashlib.sha256(size.to_bytes(8, "little"))
        for block in range(_BLOCKS):
            file.seek(max(size - _BLOCK_BYTES, 0) * block // (_BLOCKS - 1))
            digest.update(file.read(_BLOCK_BYTES))
    return digest.hexdigest()[:32]

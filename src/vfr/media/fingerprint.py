"""Telling files apart by their content, at a cost that does not grow with their size."""

import hashlib
import os
import zlib
from pathlib import Path

from vfr.media.files import Source, check_file

_BLOCKS, _BLOCK_BYTES = 32, 2**16
_STAMP_BYTES = 4096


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


def stamp(source: Source) -> str:
    """A token that takes one seek to read. While it stays the same, so does the file's fingerprint.

    Its first word tells the file from all others on this machine, and stays when it is moved on its disk.
    Programs can set a file's date, but not the time of its last change. FAT and Windows do not keep that
    time, so a little of the content counts too.
    """
    check_file(os.fspath(source))
    with Path(source).open("rb", buffering=0) as file:
        status = os.fstat(file.fileno())
        file.seek(status.st_size // 2)
        middle = zlib.crc32(file.read(_STAMP_BYTES))
    times = f"{status.st_mtime_ns} {status.st_ctime_ns}"
    return f"{status.st_dev}:{status.st_ino} {status.st_size} {times} {middle}"


def folder_identity(folder: Source) -> str:
    """A token that tells a folder from an empty mount point, or another disk's folder, at the same path.

    It can change when a disk is mounted again, so a difference proves nothing.
    """
    status = Path(folder).stat()
    file_system = os.statvfs(folder).f_fsid if hasattr(os, "statvfs") else 0
    return f"{status.st_dev} {file_system} {status.st_ino} {getattr(status, 'st_birthtime', 0)}"

"""How the answers change when the shortlist of candidates is turned off.

    python benchmarks/ablations.py [CROWD_GALLERY]

Without a gallery file that holds crowd/ from an earlier run, this enrols those 2,000 people.
"""

import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import protocols
import vfr
from vfr.openset import decision


def shortlist(path, index):
    with protocols.photo_gallery(path) as gallery:
        gallery.enroll_people(protocols.DATA / "crowd", on_error=lambda error: None)

        def answers():
            return [(one.status, one.name) for one in vfr.identify(gallery, protocols.clips(), index=index)]

        short = answers()
        with patch.multiple(decision, SHORTLIST=len(gallery), _CONSIDERED=len(gallery)):
            full = answers()
    print(f"shortlist: {sum(a != b for a, b in zip(short, full, strict=True))} of {len(full)} answers change")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        shortlist(sys.argv[1] if sys.argv[1:] else None, Path(folder, "index"))

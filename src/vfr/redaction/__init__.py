"""Which regions of a video to hide, and hiding them.

`search` goes through the frames once. It gathers `detections`, notes the `cuts`, and has `allowed_faces`
check the people who stay visible. With the whole video in hand, `linking` joins the detections into tracks
and decides which are faces, and `masks` turns those into `regions`. `regions_file` stores these for a person
to edit, and `hiding` paints over them.
"""

STYLES = ("blur", "mosaic", "solid")

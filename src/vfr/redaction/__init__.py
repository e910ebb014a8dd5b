"""Which regions of a video to hide, and hiding them.

`search` goes through the frames once, each with its share of `efforts`. It notes the `cuts`, and gathers
`detections`, on which `verification` gives a second opinion. `visibility` follows the `allowed_faces`.
With the whole video in hand, `linking` joins the detections into tracks and decides which are faces. `masks`
turns those into `regions`, and `doubts` lists what to check. `regions_file` stores both for a person to edit,
and `hiding` paints over the regions.
"""

STYLES = ("blur", "mosaic", "solid")

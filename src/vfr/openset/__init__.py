"""Open-set recognition: deciding whether a face is named, unknown or unclear, and grouping faces.

Samples are averaged into `templates`. `calibration` turns the cosine of two templates into a z-score among
strangers at large. `strangers` turns that into the chance that a stranger like this face would score as high,
which `decision` and `grouping` compare with the false name rate.
"""

FALSE_NAME_RATE = 0.01
"""The default chance that a stranger's appearance gets a name."""

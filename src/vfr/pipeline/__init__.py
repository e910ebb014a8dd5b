"""Joins video to recognition: the gallery, enrolment, identification, streams and grouping."""

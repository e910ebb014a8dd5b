"""Frames to tracks of aligned crops: detection, cuts, tracking, quality."""

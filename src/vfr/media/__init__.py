"""Files, cameras and streams as timed frames, and writing video."""

"""From scores to named, unknown or unclear; calibration."""

"""Files in, results out: each command as one call."""

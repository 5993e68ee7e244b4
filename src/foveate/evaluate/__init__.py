"""Scoring models on recorded gaze, and the two papers' analyses."""

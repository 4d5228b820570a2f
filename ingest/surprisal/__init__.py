"""Surprisal in a study: its text, the scoring of checkpoints, and what the manifest shows."""

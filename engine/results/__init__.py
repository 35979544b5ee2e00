"""Scoring runs, comparing them, and reading their curves."""

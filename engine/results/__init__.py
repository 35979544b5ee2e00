"""Runs on disk, and what can be learned from them."""

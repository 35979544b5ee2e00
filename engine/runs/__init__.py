"""Runs on disk: what each holds, where it came from, and what it tells while it trains."""

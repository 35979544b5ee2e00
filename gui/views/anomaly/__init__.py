"""Anomalies: their scores."""

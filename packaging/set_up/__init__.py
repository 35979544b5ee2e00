"""The steps of `bootstrap.py`. They run on any Python from 3.8 on, with nothing installed."""

"""The immutable document, its edits, its checks and its file."""

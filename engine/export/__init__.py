"""A trained run as files that work outside Convas."""

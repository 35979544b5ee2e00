"""Series: plots, and pasted numbers to try."""

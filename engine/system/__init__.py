"""This computer: its devices, its installed libraries and its processes."""

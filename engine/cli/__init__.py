"""The command line: a thin face on the same jobs that the window uses."""

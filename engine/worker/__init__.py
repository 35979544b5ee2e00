"""The jobs of the engine, and the process that does them for the window."""

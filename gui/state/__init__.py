"""All that a window knows. Widgets draw it, and hold none of it themselves."""

"""Numbers: predicted against true."""

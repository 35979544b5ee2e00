"""Values over time: one series to a row, or windows over a dated table."""

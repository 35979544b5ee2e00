"""Records: rows whose columns are numbers, categories and dates."""

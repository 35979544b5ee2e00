"""Many runs that answer one question: folds, repeats, variants and searches."""

"""Classes: the confusion matrix and the threshold."""

"""Tables: a form to try with its reasons, and the importance and effect of columns."""

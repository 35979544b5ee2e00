"""Tables: a form to try, and the importance of columns."""

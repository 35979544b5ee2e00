"""From a file or folder to samples: a schema is inferred, and then followed."""

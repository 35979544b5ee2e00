"""Images: the pad, thumbnails, and the look inside a layer."""

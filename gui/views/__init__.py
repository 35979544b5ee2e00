"""What the window shows for each kind of data and each task. `registry` lists them."""

"""Array maths, with no I/O. Training and serving share all of it."""

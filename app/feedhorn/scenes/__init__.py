"""What a scene is: its description, its grid, reading by window, stacks of dates and conversions."""

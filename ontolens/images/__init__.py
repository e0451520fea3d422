"""Reading image files, describing them, and showing them."""

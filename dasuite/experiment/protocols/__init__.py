"""Which rows and labels a method gets."""

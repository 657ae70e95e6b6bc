"""Named domains, downloads, file readers and preprocessing."""

"""The sentence search example."""

"""Input scalings and output codes, as plain fitted arrays."""

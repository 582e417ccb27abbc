"""Ways to arrive at a network."""

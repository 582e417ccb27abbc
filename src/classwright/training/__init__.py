"""The one training loop, its losses and optimizers, and running units side by side."""

"""Recording into the store from a running training loop."""

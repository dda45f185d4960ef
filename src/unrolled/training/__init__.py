"""The one training loop, with its checkpoints, optimizer and devices."""

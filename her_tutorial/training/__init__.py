"""Collecting experience, the one training loop, its metrics and its checkpoints."""

"""Checkpoints, clusters and sample ranges, as a final render meets them."""

"""Renders that outlive a process: checkpoints, sample ranges and clusters."""

"""Tracing through a lens prescription."""

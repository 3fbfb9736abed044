"""Readers of lens files, and the writer of our own."""

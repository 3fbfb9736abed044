"""Panels of the Properties editor."""

"""Decides where photons go, and makes their maps."""

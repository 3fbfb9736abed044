"""The Sky Texture's models."""

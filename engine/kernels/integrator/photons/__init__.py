"""Where photons are sent, and where they are kept."""

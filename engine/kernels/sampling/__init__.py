"""Random numbers, and turning them into choices, points and wavelengths."""

"""Light that enters a solid and leaves it elsewhere, as in skin, wax and marble."""

"""What fog and smoke are made of. `integrator/media` follows rays through them."""

"""What a render tells other programs about its camera: metadata, and calibration files."""

"""The sums of each pixel's passes, and the pictures that they give."""

"""The processor as a device: each thread has a small wavefront of its own."""

"""A camera as plain data, and the tables that its kernels read."""

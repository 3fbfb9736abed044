"""A scene as plain validated arrays, and the tables that kernels read."""

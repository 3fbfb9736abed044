"""The ways in which light reaches the film."""

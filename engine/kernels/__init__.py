"""Compiled code: traversal, cameras, lights, BSDFs, nodes, integrators and film."""

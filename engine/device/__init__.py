"""Runs kernels. A device decides how the integrator's queues are worked through."""

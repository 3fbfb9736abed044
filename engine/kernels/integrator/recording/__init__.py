"""What camera paths and chief rays write to the film besides Combined's light."""

"""Sampling lights whose radiance may come from a material, which needs the whole scene."""

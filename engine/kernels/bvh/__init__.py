"""A two-level, four-wide bounding volume hierarchy: its layout, builder and traversal."""

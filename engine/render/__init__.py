"""A render job: its film, its prepass, its progress and when it stops."""

"""A render job: passes, threads, progress, cancelling and merging."""

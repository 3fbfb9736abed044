"""Settings that users see, script and save in their files."""

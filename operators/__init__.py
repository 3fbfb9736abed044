"""Commands that users run from buttons and scripts."""

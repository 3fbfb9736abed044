"""Pictures that panels show."""

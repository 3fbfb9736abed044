"""Materials as plain data, and the programs that the node interpreter runs."""

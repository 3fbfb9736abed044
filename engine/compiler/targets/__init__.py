"""One file for each kind of hardware: it turns the frontend's bitcode into code that runs."""

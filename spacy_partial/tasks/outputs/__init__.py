"""What a model found: in columns, on a Doc, and as a picture."""

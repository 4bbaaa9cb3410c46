"""What models read about tokens and variables."""

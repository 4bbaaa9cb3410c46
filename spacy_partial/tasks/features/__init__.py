"""What a model may read about tokens, and the templates that read it by default."""

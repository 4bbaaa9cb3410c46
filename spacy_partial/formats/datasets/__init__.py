"""The formats in which training data for entities is passed around."""

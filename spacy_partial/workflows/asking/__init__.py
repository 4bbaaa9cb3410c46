"""Choosing the questions whose answers would teach the most."""

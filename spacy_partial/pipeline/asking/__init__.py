"""Choosing questions with a trained component, or with none."""

"""Marks by several makers: their consensus, their agreement, and what to review."""

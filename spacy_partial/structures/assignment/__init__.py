"""Assignments, in which some labels are used at most once a unit."""

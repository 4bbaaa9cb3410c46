"""Comparing partial with complete annotation at equal budgets."""

"""Chains, in which each label constrains its neighbour."""

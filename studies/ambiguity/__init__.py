"""Learning from sets of tags (Tsuboi et al. 2008)."""

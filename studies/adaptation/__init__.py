"""Adapting a segmenter from a word list (Tsuboi et al. 2008)."""

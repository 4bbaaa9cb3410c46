"""The stages of roles and of temporal relations, whose marks link two stretches of text."""

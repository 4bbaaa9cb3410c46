"""CoNLL-U, which the formats of roles build on too."""

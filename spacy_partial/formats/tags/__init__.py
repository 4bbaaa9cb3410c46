"""A label on each token: columns, and word/TAG."""

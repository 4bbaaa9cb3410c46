"""The local page on which people answer questions."""

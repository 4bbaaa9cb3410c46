"""Writing a corpus in the formats of other tools, which can say less than marks do."""

"""From a corpus to the Examples that training reads, and what they say."""

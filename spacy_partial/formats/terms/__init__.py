"""Term lists: reading them, finding their terms, and marking a corpus."""

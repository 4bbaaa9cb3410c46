"""What could be asked, and which questions are worth the most."""

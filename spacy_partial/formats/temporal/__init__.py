"""Events and their temporal relations."""

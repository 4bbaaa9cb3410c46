"""Running a pipeline on texts, and writing what it finds."""

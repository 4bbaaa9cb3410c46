"""Our own files: corpora that keep every mark, and questions with their answers."""

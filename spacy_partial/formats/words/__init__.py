"""Text that is divided into words, wholly or in part."""

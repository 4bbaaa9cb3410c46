"""I_k: the bits that k labels give about a structure."""

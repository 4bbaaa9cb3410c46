"""I_k of each structure, exactly or by sampling."""

"""What all kernels are built from. This file imports nothing, since `compiled` imports numba."""

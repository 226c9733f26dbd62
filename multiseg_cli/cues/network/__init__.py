"""The fitted edge network: its declaration, and running it with numba."""

"""The inner loops of the shape search, written for numba. Only build.py imports them: see kernel_cache.py."""

"""Our own method: kernel ridge regression on a learned mix of kernels."""

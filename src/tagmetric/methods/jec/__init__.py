"""JEC (Makadia et al. 2008): greedy label transfer from the nearest images. It is CSML's implementation I."""

# The methods that reach their grids' edges, with far wider grids, and two to compare them with.
# Read tables/equal_terms.md and settings.md.
methods:
  [tagprop_ml, tagprop_sigma_ml, 2pknn_ml, csml_ii, csml_iii, csml_iv, csml_v, csml_v_15, csml_unlearned, csml_i, wk_ridge_15]

tagprop: {neighbours: [5, 20, 50, 200, 500, 1000, 2000]}
propagation: {neighbours: [1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 100, 200, 500, 1000, 2000, 5000]}
csml:
  cs: [100, 1000, 10000, 30000, 100000, 300000, 1000000] # the first three are always tried
  rhos: [0.03, 3, 30, 300]
models:
  2pknn_ml: {settings: {pushes: [0.03, 0.3, 3, 30, 300], carriers: [1, 2, 3, 4, 6, 12, 30, 100, 300]}}

# The whole config of the first release. As an overlay, it uses every key and class path that was offered.

datasets: [corel5k, corel5k_inria, iaprtc12_inria, espgame_inria, espgame, corel5k_regions, corel5k_blobs]

methods:
  - crm15
  - skl_crm
  - crm_regions
  - crm_paper_pairs
  - skl_crm_default_kernels
  - skl_crm_standard_kernels
  - skl_crm_two_features
  - skl_crm_weighted
  - csml_i
  - csml_ii
  - csml_iii
  - csml_iv
  - csml_v
  - csml_iii_printed
  - csml_iv_printed
  - csml_v_printed
  - csml_ii_linear
  - csml_unlearned
  - csml_unlearned_small
  - jec
  - tagprop_sd
  - tagprop_ml
  - tagprop_sigma_ml
  - 2pknn
  - 2pknn_ml
  - crm_grid
  - mbrm
  - cmrm
  - wk_ridge
  - wk_ridge_15

more_methods: {} # named lists that add to `methods`, so that several overlays can each add theirs

downloads:
  timeout: 10 # seconds of silence
  retries: 3 # attempts in a row that bring no new byte

table_defaults: # for each collection that is a folder of photos with a label table
  labels: labels.csv
  word_separator: null # null: tell from the table
  features: {} # ready-made features, as name: file.npy
  test_fraction: 0.1 # if the table has no split column
  seed: 0
  max_words: null # keep only this many of the most frequent words
  skip_broken: true

validation:
  seed: 0
  folds: 4 # 1 is the papers' single validation set
  fold_size: 500 # at most a fifth of the training images
  max_pairs: 20000000 # fewer folds beyond this many validation x training pairs; each takes 480 bytes of disk

features:
  max_side: 256
  shard_size: 1250
  gist: {side: 128}
  colour: {bins: 16, layout_bins: 12}
  # A patch is four cells wide. Cell sizes grow by sqrt(2) from scale to scale, and `step` is in cells.
  harris: {smallest_cell: 2, levels_per_octave: 2, threshold: 1.0e-12, max_points: 1000}
  sift:
    {smallest_cell: 2, scales: 4, step: 2, min_contrast: 20, words: 1000, dimension: 64, samples: 60000, iterations: 12, seed: 0}
  hue: {smallest_cell: 1.4142135623730951, scales: 4, step: 3, words: 100, dimension: 36, samples: 60000, iterations: 20, seed: 0}
  colour_sift:
    {smallest_cell: 2, scales: 4, step: 2.5, min_contrast: 60, words: 1000, dimension: 64, samples: 50000, iterations: 12, seed: 0}
  embedding: {dimension: 512, whitening: 0.4, samples: 3000}
  rectangles: {side: 32}

backbones: # for methods named <method>+<backbone>; `model` may also be a local folder
  dinov2_small: {model: facebook/dinov2-small, side: 196}
  dinov2_base: {model: facebook/dinov2-base, side: 196}

kernels:
  shapes: [0.1, 0.25, 0.4, 0.5, 0.6, 0.7, 0.9, 1, 1.5, 2]
  lambdas: [0.3, 0.7, 0.9, 0.99]

crm:
  betas: [0.004, 0.007, 0.011, 0.017, 0.025, 0.038, 0.06, 0.1]
  mus: [0.001, 0.1, 1, 5]

skl_crm:
  max_features: 15

propagation:
  neighbours: [2, 3, 4, 5, 7, 10, 15, 20, 30, 50] # N'
  threshold: null # p_th; null gives the top five words

csml: # the stabilised form. In both forms, rhos are multiples of 1 / lambda_max(M).
  form: stabilised
  cs: [3000, 10000, 30000]
  rhos: [0.3, 3, 30]
  loss: auc
  anchor: 4
  relevant: 10
  irrelevant: 40
  queries: 20000
  epsilon: 0.005
  max_rounds: 200
  step: 1
  patience: 20
  folds: 2

csml_printed:
  form: printed
  dimension: 64
  cs: [300, 1000, 3000]
  rhos: [0.1, 0.5, 0.9]
  loss: auc
  queries: 1000
  epsilon: 0.02
  max_rounds: 200
  step: 0.1
  patience: 20
  folds: 2

regions:
  betas: [1, 2, 4, 8, 16, 32, 64, 128]
  mus: [0.001, 0.1, 1, 5]

tagprop:
  neighbours: [50, 200]
  queries: 10000

two_pass:
  carriers: [1, 2, 3, 4, 5] # K1
  decays: [1, 5, 8, 11, 15, 20, 30, 45] # w

ridge:
  kernels: [hellinger, chi2]
  signed_kernels: ["gg:2", "gg:1"]
  sample: 2000
  iterations: 20
  widths: [0.5, 1]
  ridges: [0.01, 0.1]
  landmarks: 6000

train: # the method of `tagmetric train`, unless it is given one
  with_pytorch: wk_ridge+dinov2_base
  without_pytorch: wk_ridge

studies:
  seeds: [0, 1, 2, 3, 4]
  repeated: [skl_crm, csml_v]
  tolerance: 0.025 # of F1 and MAP, for check_reference

models:
  crm15:
    {class: tagmetric.models.crm.Crm, sections: [crm], role: paper, label: "CRM, 15 features"}
  skl_crm: &skl_crm
    {class: tagmetric.models.skl_crm.SklCrm, sections: [crm, kernels, skl_crm], uses_bank: true, threaded: true, role: paper, label: SKL-CRM}
  crm_paper_pairs:
    class: tagmetric.models.crm.Crm
    sections: [crm]
    settings:
      pairs: ["Hsv multinomial:0.99", "HsvV3H1 gg:0.9", "HarrisHueV3H1 gg:0.1", "HarrisSift gg:2", "HarrisSiftV3H1 gg:0.7", "DenseSift gg:1"]
    role: control
    label: "CRM, the paper's six pairs"
  skl_crm_default_kernels:
    {<<: *skl_crm, settings: {kernels: default}, role: control, label: "SKL-CRM, default kernels only"}
  skl_crm_standard_kernels:
    {<<: *skl_crm, settings: {kernels: standard}, role: control, label: "SKL-CRM, no data-adaptive kernel"}
  skl_crm_two_features:
    {<<: *skl_crm, settings: {max_features: 2}, role: control, label: "SKL-CRM, two features"}
  skl_crm_weighted:
    class: tagmetric.models.weighted_crm.WeightedCrm
    sections: [crm]
    settings: {weights: [0.25, 0.5, 0.75, 1, 1.5, 2, 4]}
    pairs_from: skl_crm
    role: control
    label: "SKL-CRM, weighted"
  crm_regions: &regions
    {class: tagmetric.models.regions.RegionCrm, features: [regions], sections: [regions], role: paper, label: CRM on regions}

  csml_i: &jec
    {class: tagmetric.models.jec.Jec, settings: {neighbours: [2, 3, 4, 5, 7, 10, 15, 20, 30, 50]}, words_only: true, role: paper, label: CSML I}
  csml_ii: &csml_ii
    {class: tagmetric.models.csml.propagation.PredefinedPropagation, sections: [propagation], role: paper, label: CSML II}
  csml_v: &csml
    {class: tagmetric.models.csml.learned.Csml, features: [embedding], sections: [propagation, csml], role: paper, label: CSML V}
  csml_iii: {<<: *csml, settings: {rhos: [0]}, label: CSML III}
  csml_iv: {<<: *csml, settings: {cs: [0]}, label: CSML IV}
  csml_v_printed: &printed {<<: *csml, sections: [propagation, csml_printed], label: "CSML V, as printed"}
  csml_iii_printed: {<<: *printed, settings: {rhos: [0]}, label: "CSML III, as printed"}
  csml_iv_printed: {<<: *printed, settings: {cs: [0], rhos: [0.5]}, label: "CSML IV, as printed"}
  csml_ii_linear: {<<: *csml_ii, settings: {concave: linear}, role: control, label: "CSML II, linear C"}
  csml_unlearned: {<<: *csml, settings: {cs: [0], rhos: [0]}, role: control, label: "CSML, unlearned"}
  csml_unlearned_small:
    {<<: *printed, settings: {cs: [0], rhos: [0]}, role: control, label: "CSML, unlearned, printed dimension"}

  jec: {<<: *jec, role: rival, label: JEC}
  tagprop_sd: &tagprop
    {class: tagmetric.models.tagprop.TagProp, sections: [tagprop], settings: {variant: sd}, role: rival, label: TagProp SD}
  tagprop_ml: {<<: *tagprop, settings: {variant: ml}, label: TagProp ML}
  tagprop_sigma_ml: {<<: *tagprop, settings: {variant: sigma_ml}, label: TagProp sigma-ML}
  2pknn: {class: tagmetric.models.two_pass.TwoPass, sections: [two_pass], role: rival, label: 2PKNN}
  2pknn_ml:
    class: tagmetric.models.two_pass_ml.TwoPassMl
    sections: [two_pass]
    settings: {pushes: [3, 30], rate: 0.03, epochs: 1, queries: 5000, candidates: 50, folds: 2}
    role: rival
    label: 2PKNN-ML
  crm_grid: {<<: *regions, features: [rectangles], role: rival, label: CRM-Rectangles}
  mbrm:
    class: tagmetric.models.regions.Mbrm
    features: [rectangles]
    sections: [regions]
    settings: {mus: [1000, 10000, 100000, 1000000]}
    role: rival
    label: MBRM
  cmrm:
    class: tagmetric.models.cmrm.Cmrm
    features: [blobs]
    settings: {alphas: [0.001, 0.1, 0.5], betas: [0.1, 0.3, 0.5, 0.7, 0.9, 0.97]}
    role: rival
    label: CMRM

  wk_ridge: &ridge
    class: tagmetric.models.ridge.annotator.WeightedKernelRidge
    features: [standard, colour_words, embedding]
    sections: [ridge]
    role: ours
    label: WK-Ridge (ours)
  wk_ridge_15: {<<: *ridge, features: [standard], label: "WK-Ridge, 15 features (ours)"}
  wk_ridge_alone: {<<: *ridge, features: [], label: "WK-Ridge, backbone alone (ours)"}
  wk_ridge_no_pyramid: {<<: *ridge, features: [standard, colour_words], label: "WK-Ridge, no spatial pyramid (ours)"}
  wk_ridge_equal: {<<: *ridge, settings: {iterations: 0}, label: "WK-Ridge, equal weights (ours)"}
  wk_ridge_one_kernel:
    {<<: *ridge, settings: {kernels: [hellinger], signed_kernels: ["gg:2"]}, label: "WK-Ridge, one kernel a feature (ours)"}
  wk_ridge_uncalibrated:
    {<<: *ridge, class: tagmetric.models.ridge.annotator.UncalibratedRidge, label: "WK-Ridge, uncalibrated (ours)"}

# The study's choices. The methods and features have their defaults in their classes.
# An overlay given with --configfile replaces lists and single values, and keeps the rest.

datasets:
  - corel5k
  - corel5k_rotated
  - corel5k_albums
  - mirflickr
  - mirflickr_tags
  - corel5k_inria
  - iaprtc12_inria
  - espgame_inria
  - espgame
  - corel5k_regions
  - corel5k_blobs

# A data set runs those of the methods that it has features for.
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
  - csml_ii_forced
  - csml_ii_linear_forced
  - csml_iii_forced
  - csml_iv_forced
  - csml_v_forced
  - csml_v_printed_forced
  - csml_unlearned
  - csml_unlearned_small
  - csml_v_15
  - jec
  - tagprop_sd
  - tagprop_ml
  - tagprop_sigma_ml
  - 2pknn
  - 2pknn_ml
  - crm_grid
  - mbrm
  - cmrm
  - cmrm_direct
  - wk_ridge
  - wk_ridge_15

more_methods: {} # named lists that add to `methods`, so that several overlays can each add theirs

downloads:
  timeout: 10 # seconds of silence
  retries: 3 # attempts in a row that bring no new byte

table_defaults: # for each collection that is a folder of photos with a label table
  labels: labels.csv
  image_column: null # in these five, null means: tell from the table, or ask
  words_column: null
  word_separator: null
  encoding: null
  empty_rows: null # unlabelled or negative
  exclude: [] # words, or levels of a keyword hierarchy, to leave out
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
  shard_size: 1250

backbones: # for methods named <method>+<backbone>; `model` may also be a local folder
  dinov2_small: {model: facebook/dinov2-small, side: 196}
  dinov2_base: {model: facebook/dinov2-base, side: 196}
  siglip2_base: {model: google/siglip2-base-patch16-224, regions: 2} # the text methods also read squares of 2x2 patches

prompts: # a word's vector is the mean of those of these texts, with the word or its description for {}
  - "{}"
  - a photo of {}.
  - this is a photo of {}.
  - a photo that shows {}.
  - a stock photo with the keyword {}
  - there is {} in the scene.

csml:
  n_components: null # the embedding is reduced already, and a backbone's values join it in full

csml_printed: # Eq. 17 as printed needs other settings than `Csml` has by default
  n_components: null
  form: printed
  solver: descent
  cs: [1.0e+5, 1.0e+8]
  rhos: [0.01, 0.1, 0.3] # shares of a rho that is unbounded. On Corel5k, 0.6 is too
  queries: 2000
  epsilon: 0.0002

train: # the method of `tagmetric train`, unless it is given one
  with_pytorch: text_ridge+siglip2_base
  without_pytorch: wk_ridge
  without_labels: zero_shot+siglip2_base

studies:
  # These test the claims beyond the benchmarks. The target `evidence` runs them.
  evidence: [corel5k_rotated, corel5k_albums, mirflickr, mirflickr_tags]
  # These show whether an effect exists on the papers' data. The other `evidence` shows whether it holds elsewhere.
  replication: [corel5k_rotated, corel5k_rerun, iaprtc12, iaprtc12_inria, espgame, espgame_inria, corel30k]
  seeds: [0, 1, 2, 3, 4] # each redraws the codebooks and the validation folds
  with_seeds: true # whether a benchmark runs them all, without the target `seeds`
  repeated: # the methods that the seeds after 0 run
    - crm15
    - skl_crm
    - skl_crm_default_kernels
    - skl_crm_two_features
    - csml_i
    - csml_ii
    - csml_iii
    - csml_iv
    - csml_v
    - csml_iii_printed
    - csml_iv_printed
    - csml_v_printed
    - csml_unlearned
  # These all read the 15 features. Each is also tuned and scored under the other methods' decision rules.
  equal_terms: [crm15, skl_crm, jec, csml_ii, csml_v_15, tagprop_ml, tagprop_sigma_ml, 2pknn, 2pknn_ml, wk_ridge_15]
  # `tagmetric evaluate` shows these beside yours.
  headline: [wk_ridge, skl_crm, crm15, csml_v, csml_unlearned, tagprop_ml, 2pknn_ml, text_ridge+siglip2_base]
  top: 3 # words an image, for the metrics that end in _top
  # The learning curve: these models, with any backbone, from so many labelled images.
  curve: [text_ridge, logistic, wk_ridge_alone, wk_ridge, skl_crm, csml_v]
  labelled: [100, 500, 1500]
  tolerance: 0.05 # of one run's F1 and MAP, for check_reference

# A method is a class, with its settings. `class` is an id of tagmetric/methods/*/spec.py, or the full name of any
# scikit-learn classifier. `features` lists families, and `standard` stands for the 15 features.
models:
  crm15: {class: crm, role: paper, label: "CRM, 15 features"}
  skl_crm: {class: skl_crm, role: paper, label: SKL-CRM}
  crm_paper_pairs:
    class: crm
    settings:
      pairs: ["Hsv multinomial:0.99", "HsvV3H1 gg:0.9", "HarrisHueV3H1 gg:0.1", "HarrisSift gg:2", "HarrisSiftV3H1 gg:0.7", "DenseSift gg:1"]
    role: control
    label: "CRM, the paper's six pairs"
  skl_crm_default_kernels:
    {class: skl_crm, settings: {kernels: default}, role: control, label: "SKL-CRM, default kernels only"}
  skl_crm_standard_kernels:
    {class: skl_crm, settings: {kernels: standard}, role: control, label: "SKL-CRM, no data-adaptive kernel"}
  skl_crm_two_features: {class: skl_crm, settings: {max_features: 2}, role: control, label: "SKL-CRM, two features"}
  skl_crm_weighted: {class: weighted_crm, pairs_from: skl_crm, role: control, label: "SKL-CRM, weighted"}
  crm_regions: {class: region_crm, features: [regions], role: paper, label: CRM on regions}

  csml_i: {class: jec, role: paper, label: CSML I}
  csml_ii: {class: predefined_propagation, role: paper, label: CSML II}
  csml_v: {class: csml, role: paper, label: "CSML V, repaired"}
  csml_iii: {class: csml, settings: {rhos: [0]}, role: paper, label: "CSML III, repaired"}
  csml_iv: {class: csml, settings: {cs: [0]}, role: paper, label: "CSML IV, repaired"}
  csml_v_printed: {class: csml_printed, role: paper, label: "CSML V, as printed"}
  csml_iii_printed: {class: csml_printed, settings: {rhos: [0]}, role: paper, label: "CSML III, as printed"}
  csml_iv_printed: {class: csml_printed, settings: {cs: [0], rhos: [0.5]}, role: paper, label: "CSML IV, as printed"}
  csml_ii_linear: {class: predefined_propagation, settings: {concave: linear}, role: control, label: "CSML II, linear C"}
  # Tuning may switch a part off. These keep it on, so that the part itself is tested.
  csml_ii_forced:
    class: predefined_propagation
    settings: &several {neighbours: [5, 7, 10, 15, 20, 30, 50, 100, 200, 500, 1000, 2000, 5000]}
    role: control
    label: "CSML II, five neighbours or more"
  csml_ii_linear_forced:
    class: predefined_propagation
    settings: {<<: *several, concave: linear}
    role: control
    label: "CSML II, linear C, five neighbours or more"
  csml_iii_forced:
    class: csml
    settings: {cs: [3000, 10000, 30000], rhos: [0]}
    role: control
    label: "CSML III, repaired, ranking term forced on"
  csml_iv_forced:
    class: csml
    settings: {cs: [0], rhos: [3, 30, 300]}
    role: control
    label: "CSML IV, repaired, label term forced on"
  csml_v_forced: {class: csml, settings: {rhos: [3, 30, 300]}, role: control, label: "CSML V, repaired, label term forced on"}
  csml_v_printed_forced:
    {class: csml_printed, settings: {rhos: [0.1]}, role: control, label: "CSML V, as printed, label term forced on"}
  csml_v_15:
    class: csml
    features: [standard]
    settings: {n_components: 512, whitening: 0.25}
    role: rival
    label: "CSML V, repaired, 15 features"
  csml_unlearned: {class: csml, settings: {cs: [0], rhos: [0]}, role: control, label: "CSML, unlearned"}
  csml_unlearned_small:
    {class: csml_printed, settings: {cs: [0], rhos: [0], dimension: 64}, role: control, label: "CSML, unlearned, 64 dimensions"}

  jec: {class: jec, role: rival, label: JEC}
  tagprop_sd: {class: tagprop, settings: {variant: sd}, role: rival, label: TagProp SD}
  tagprop_ml: {class: tagprop, settings: {variant: ml}, role: rival, label: TagProp ML}
  tagprop_sigma_ml: {class: tagprop, settings: {variant: sigma_ml}, role: rival, label: TagProp sigma-ML}
  2pknn: {class: two_pass_knn, role: rival, label: 2PKNN}
  2pknn_ml: {class: two_pass_knn_ml, role: rival, label: 2PKNN-ML}
  crm_grid: {class: region_crm, role: rival, label: CRM-Rectangles}
  # `regions.mus` is on the CRM's scale, so MBRM names its own.
  mbrm: {class: mbrm, settings: {mus: [10, 100, 1000, 10000, 100000, 1000000]}, role: rival, label: MBRM}
  cmrm: {class: cmrm, role: rival, label: CMRM}
  cmrm_direct: {class: cmrm_direct, role: rival, label: "CMRM, direct retrieval"}

  wk_ridge: &ridge
    class: wk_ridge
    rules: {single: [calibration, rare_words], batch: [calibration, batch_peaks]}
    role: ours
    label: WK-Ridge (ours)
  # For equal terms, so without the fourth-root kernel, which no rival is offered.
  wk_ridge_15: {<<: *ridge, features: [standard], settings: {kernels: [hellinger]}, label: "WK-Ridge, 15 features (ours)"}
  wk_ridge_alone: {<<: *ridge, features: [], label: "WK-Ridge, backbone alone (ours)"}
  wk_ridge_no_pyramid:
    {<<: *ridge, features: [standard, colour_words], role: ablation, label: "WK-Ridge, no spatial pyramid (ours)"}
  wk_ridge_equal: {<<: *ridge, settings: {iterations: 0}, role: ablation, label: "WK-Ridge, equal weights (ours)"}
  wk_ridge_one_kernel:
    <<: *ridge
    settings: {kernels: [hellinger], signed_kernels: ["gg:2"]}
    role: ablation
    label: "WK-Ridge, one kernel a feature (ours)"
  wk_ridge_one_pass: {<<: *ridge, settings: {vote: 0}, role: ablation, label: "WK-Ridge, no second pass (ours)"}
  wk_ridge_uncalibrated: {class: wk_ridge, role: ablation, label: "WK-Ridge, uncalibrated (ours)"}
  wk_ridge_gaming: # only to measure what this rule gains by withholding frequent words
    <<: *ridge
    rules: {single: [calibration, rare_words], batch: [calibration, expected_gain]}
    role: ablation
    label: "WK-Ridge, with a batch rule that games precision"

  zero_shot: {class: zero_shot, role: ours, label: "Zero-shot (ours)"}
  text_ridge: {<<: *ridge, class: text_ridge, label: "Text-Ridge (ours)"}

baselines: # as `models`, but an entry of yours there replaces its namesake here as a whole
  logistic: {<<: *ridge, class: logistic, role: rival, label: Logistic regression}

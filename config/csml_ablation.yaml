# Which of our departures from the CSML paper matters: implementation III with each regulariser, each kind of ranking
# and each loss, at the full dimension, and with and without whitening. Read tables/csml_ablation.md.
more_methods:
  csml_ablation:
    - csml_trace_whole_auc
    - csml_trace_whole_map
    - csml_trace_whole_precision
    - csml_trace_short_auc
    - csml_trace_short_map
    - csml_trace_short_precision
    - csml_anchor_whole_auc
    - csml_anchor_whole_map
    - csml_anchor_whole_precision
    - csml_anchor_short_auc
    - csml_anchor_short_map
    - csml_anchor_short_precision
    - csml_trace_whole_auc_whitened
    - csml_trace_whole_auc_plain
    - csml_anchor_short_auc_whitened
    - csml_anchor_short_auc_plain
    - csml_unlearned_whitened
    - csml_unlearned_plain

models:
  csml_trace_whole_auc:
    class: csml_printed
    settings: {rankings: whole, loss: auc, rhos: [0], queries: 4500, epsilon: 0.002, cs: [1.0e+4, 1.0e+5, 1.0e+6, 1.0e+8]}
    role: ablation
    label: "CSML III: trace, whole rankings, AUC"
  csml_trace_whole_map:
    class: csml_printed
    settings: {rankings: whole, loss: map, rhos: [0], queries: 4500, epsilon: 0.002, cs: [1.0e+4, 1.0e+5, 1.0e+6, 1.0e+8]}
    role: ablation
    label: "CSML III: trace, whole rankings, MAP"
  csml_trace_whole_precision:
    class: csml_printed
    settings: {rankings: whole, loss: precision, rhos: [0], queries: 4500, epsilon: 0.002, cs: [1.0e+4, 1.0e+5, 1.0e+6, 1.0e+8]}
    role: ablation
    label: "CSML III: trace, whole rankings, precision at 10"
  csml_trace_short_auc:
    class: csml_printed
    settings: {rankings: short, loss: auc, rhos: [0], queries: 4500, epsilon: 0.002, cs: [1.0e+3, 1.0e+4, 1.0e+5, 1.0e+6, 1.0e+8]}
    role: ablation
    label: "CSML III: trace, short rankings, AUC"
  csml_trace_short_map:
    class: csml_printed
    settings: {rankings: short, loss: map, rhos: [0], queries: 4500, epsilon: 0.002, cs: [1.0e+3, 1.0e+4, 1.0e+5, 1.0e+6, 1.0e+8]}
    role: ablation
    label: "CSML III: trace, short rankings, MAP"
  csml_trace_short_precision:
    class: csml_printed
    settings: {rankings: short, loss: precision, rhos: [0], queries: 4500, epsilon: 0.002, cs: [1.0e+3, 1.0e+4, 1.0e+5, 1.0e+6, 1.0e+8]}
    role: ablation
    label: "CSML III: trace, short rankings, precision at 10"
  csml_anchor_whole_auc:
    class: csml
    settings: {rankings: whole, loss: auc, rhos: [0], queries: 4500, cs: [100, 1000, 3000, 10000, 30000, 100000]}
    role: ablation
    label: "CSML III: anchor, whole rankings, AUC"
  csml_anchor_whole_map:
    class: csml
    settings: {rankings: whole, loss: map, rhos: [0], queries: 4500, cs: [100, 1000, 3000, 10000, 30000, 100000]}
    role: ablation
    label: "CSML III: anchor, whole rankings, MAP"
  csml_anchor_whole_precision:
    class: csml
    settings: {rankings: whole, loss: precision, rhos: [0], queries: 4500, cs: [100, 1000, 3000, 10000, 30000, 100000]}
    role: ablation
    label: "CSML III: anchor, whole rankings, precision at 10"
  csml_anchor_short_auc:
    class: csml
    settings: {rankings: short, loss: auc, rhos: [0], queries: 4500, cs: [100, 1000, 3000, 10000, 30000, 100000]}
    role: ablation
    label: "CSML III: anchor, short rankings, AUC"
  csml_anchor_short_map:
    class: csml
    settings: {rankings: short, loss: map, rhos: [0], queries: 4500, cs: [100, 1000, 3000, 10000, 30000, 100000]}
    role: ablation
    label: "CSML III: anchor, short rankings, MAP"
  csml_anchor_short_precision:
    class: csml
    settings: {rankings: short, loss: precision, rhos: [0], queries: 4500, cs: [100, 1000, 3000, 10000, 30000, 100000]}
    role: ablation
    label: "CSML III: anchor, short rankings, precision at 10"
  # These reduce the histograms themselves, so that the whitening alone differs within a pair. It is just above 0 in
  # the plain ones, which are then centred and scaled to unit length as the others are.
  csml_trace_whole_auc_whitened:
    class: csml_printed
    features: [colour_sift]
    settings: {rhos: [0], n_components: 512, whitening: 0.4}
    role: ablation
    label: "CSML III, as printed, whitened"
  csml_trace_whole_auc_plain:
    class: csml_printed
    features: [colour_sift]
    settings: {rhos: [0], n_components: 512, whitening: 1.0e-9}
    role: ablation
    label: "CSML III, as printed, not whitened"
  csml_anchor_short_auc_whitened:
    class: csml
    features: [colour_sift]
    settings: {rhos: [0], n_components: 512, whitening: 0.4}
    role: ablation
    label: "CSML III, repaired, whitened"
  csml_anchor_short_auc_plain:
    class: csml
    features: [colour_sift]
    settings: {rhos: [0], n_components: 512, whitening: 1.0e-9}
    role: ablation
    label: "CSML III, repaired, not whitened"
  csml_unlearned_whitened:
    class: csml
    features: [colour_sift]
    settings: {cs: [0], rhos: [0], n_components: 512, whitening: 0.4}
    role: ablation
    label: "CSML, unlearned, whitened"
  csml_unlearned_plain:
    class: csml
    features: [colour_sift]
    settings: {cs: [0], rhos: [0], n_components: 512, whitening: 1.0e-9}
    role: ablation
    label: "CSML, unlearned, not whitened"

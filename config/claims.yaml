# The claims of both papers, and our own controls. docs/results.md explains how a verdict is reached.
#
# A comparison takes `of`, less `times` x `over`. Both are method.protocol, and the metric is f1 unless it is named.
# A list stands for one comparison with each item, and the least favourable decides. So where `over` lists a control
# and its simpler forms, the claim is judged against the best of them.
#
#   published  is it at least the paper's figure, less the margin? That is from published.yaml, unless `figure` gives it
#   gain       is it above 0?
#   no_loss    is it above minus the margin?
#   searches   does this hold in most of SKL-CRM's searches?
#
# With `forms`, a claim is judged once for each: {form} is "_printed" for Eq. 17 as printed, and empty for our repair.

margin: 0.01 # of a metric's range

benchmarks: {SKL-CRM: [corel5k, iaprtc12, espgame], CSML: [corel5k, espgame, corel30k]} # unless a claim names its own

claims:
  SKL-CRM:
    - id: skl_crm_f1
      claim: SKL-CRM reaches its published F1
      where: Table 1
      main: true
      published: {of: skl_crm.batch}
    - id: skl_crm_precision_recall
      claim: SKL-CRM reaches its published precision, recall and N+
      where: Table 2
      published: {of: skl_crm.batch, metric: [precision, recall, n_plus]}
    - id: crm_f1
      claim: The CRM on 15 features reaches its published F1
      where: Table 1
      published: {of: crm15.single}
    - id: features_beat_regions
      claim: The CRM on 15 features passes the F1 that is quoted for the CRM on regions
      where: Section 5.3
      benchmarks: [corel5k]
      published: {of: crm15.single, figure: 0.17}
    - id: skl_crm_beats_crm
      claim: SKL-CRM beats the CRM on 15 features (the published gain is 45%)
      where: Section 5.3
      main: true
      published: {of: skl_crm.batch, over: crm15.single, times: 1.45, figure: 0}
      gain: {of: skl_crm.batch, over: crm15.single}
      note: As in the paper, only SKL-CRM is promoted. The 45% is the published question; the others ask for any gain.
    - id: promotion_helps
      claim: Promotion alone helps the CRM
      where: Section 4.1
      source: control
      main: true
      gain: {of: crm15.batch, over: crm15.single}
    - id: few_features_beat_all
      claim: A few chosen features beat all 15, when both are promoted
      where: Abstract
      main: true
      gain: {of: skl_crm.batch, over: [crm15.batch, crm15.single]}
    - id: few_features_chosen
      claim: The search keeps at most nine features
      where: Section 5.3
      searches: at_most_nine
    - id: kernels_beat_defaults
      claim: Chosen kernels beat the default ones
      where: Abstract
      main: true
      gain:
        of: skl_crm.batch
        over: [skl_crm_default_kernels.batch, skl_crm_default_kernels.single, crm15.batch, crm15.single]
      note: The paper changes kernels, features and protocol at once. Our control selects features and is promoted too.
    - id: adaptive_beat_standard
      claim: Data-adaptive kernels beat standard ones
      where: Section 6
      gain:
        of: skl_crm.batch
        over:
          - skl_crm_standard_kernels.batch
          - skl_crm_standard_kernels.single
          - skl_crm_default_kernels.batch
          - skl_crm_default_kernels.single
          - crm15.batch
          - crm15.single
    - id: mostly_adaptive_kernels
      claim: Most chosen kernels are data-adaptive
      where: Section 5.3
      searches: mostly_adaptive
      note: So are most of the candidates.
    - id: no_default_kernel
      claim: No chosen kernel is the default one
      where: Section 5.3
      searches: no_default
    - id: late_shapes_are_smaller
      claim: Features that are added late get smaller shapes p
      where: Section 5.3
      searches: shapes_fall
    - id: kernels_depend_on_data
      claim: On other data, a new search beats the paper's Corel5k kernels
      where: Abstract
      source: control
      min_images: 15000
      gain: {of: skl_crm.batch, over: [crm_paper_pairs.batch, crm_paper_pairs.single]}
    - id: two_features_give_90_percent
      claim: Two features give 90% of SKL-CRM's F1
      where: Section 5.3
      benchmarks: [corel5k]
      published: {of: skl_crm_two_features.batch, over: skl_crm.batch, times: 0.9, figure: 0}
      no_loss: {of: skl_crm_two_features.batch, over: skl_crm.batch, times: 0.9}
    - id: two_features_beat_tagprop
      claim: Two features beat TagProp sigma-ML
      where: Section 5.3
      benchmarks: [corel5k]
      gain: {of: skl_crm_two_features.batch, over: tagprop_sigma_ml.single}
      note: &only_ours As in the paper, only SKL-CRM is promoted.
    - id: weights_add_nothing
      claim: Weighting the chosen kernels adds nothing
      where: Section 5.3
      no_loss: {of: skl_crm.batch, over: skl_crm_weighted.batch}
    - id: skl_crm_beats_tagprop
      claim: SKL-CRM beats TagProp sigma-ML
      where: Section 5.3
      main: true
      benchmarks: [corel5k]
      gain: {of: skl_crm.batch, over: tagprop_sigma_ml.single}
      note: *only_ours
    - id: beats_tagprop_both_promoted
      claim: SKL-CRM beats TagProp when both are promoted
      where: Section 5.3
      source: control
      main: true
      benchmarks: [corel5k]
      gain:
        of: skl_crm.batch
        over: [tagprop_sigma_ml.batch, tagprop_sigma_ml.single, tagprop_ml.batch, tagprop_ml.single]
    - id: beats_tagprop_none_promoted
      claim: SKL-CRM beats TagProp when neither is promoted
      where: Section 5.3
      source: control
      main: true
      benchmarks: [corel5k]
      gain: {of: skl_crm.single, over: [tagprop_sigma_ml.single, tagprop_ml.single]}
    - id: competitive_on_larger_sets
      claim: SKL-CRM keeps up with TagProp sigma-ML on larger data sets
      where: Section 5.3
      benchmarks: [iaprtc12, espgame]
      min_images: 15000
      no_loss: {of: skl_crm.batch, over: tagprop_sigma_ml.single}
      note: *only_ours
    - id: skl_crm_beats_older_methods
      claim: SKL-CRM beats MBRM, JEC, and TagProp SD and ML
      where: Table 2
      gain: {of: skl_crm.batch, over: [mbrm.single, jec.single, tagprop_sd.single, tagprop_ml.single]}
      note: *only_ours
    - id: two_pass_stays_ahead
      claim: 2PKNN-ML stays ahead of SKL-CRM
      where: Table 3
      gain: {of: 2pknn_ml.batch, over: [skl_crm.batch, skl_crm.single]}

  CSML:
    - id: v_precision_recall
      claim: CSML (V) reaches its published precision, recall and N+
      where: Table 1
      main: true
      forms: &both [printed, repaired]
      published: {of: "csml_v{form}.single", metric: [precision, recall, n_plus]}
    - id: v_map
      claim: CSML (V) reaches its published MAP
      where: Tables 4 and 5
      forms: *both
      published: {of: "csml_v{form}.single", metric: map_all}
    - id: ii_beats_i
      claim: Correlated propagation (II) beats JEC's label transfer (I)
      where: Table 1
      main: true
      published: &ii {of: csml_ii.single, over: csml_i.single}
      gain: *ii
    - id: correlation_helps
      claim: Correlated propagation (II) beats a plain weighted vote
      where: Section 4.4
      source: control
      gain: {of: csml_ii.single, over: csml_ii_linear.single}
    - id: correlation_forced_on
      claim: Correlated propagation beats that vote, when both take five neighbours or more
      where: Section 4.4
      source: control
      gain: {of: csml_ii_forced.single, over: csml_ii_linear_forced.single}
      note: With one neighbour, both give the same words.
    - id: iii_beats_ii
      claim: A metric learned from rankings (III) beats JEC's distance (II)
      where: Table 1
      forms: *both
      published: &iii {of: "csml_iii{form}.single", over: csml_ii.single}
      gain: *iii
      note: &features II reads the 15 features, and the learned metrics read the colour SIFTs.
    - id: iv_beats_ii
      claim: A metric learned from labels (IV) beats JEC's distance (II)
      where: Table 1
      forms: *both
      published: &iv {of: "csml_iv{form}.single", over: csml_ii.single}
      gain: *iv
      note: *features
    - id: v_beats_ii
      claim: A metric learned from both (V) beats JEC's distance (II)
      where: Table 1
      forms: *both
      published: &v {of: "csml_v{form}.single", over: csml_ii.single}
      gain: *v
      note: *features
    - id: v_beats_iii
      claim: Learning from both (V) beats rankings alone (III)
      where: Table 1
      main: true
      forms: *both
      published: &v_iii {of: "csml_v{form}.single", over: "csml_iii{form}.single"}
      gain: *v_iii
    - id: label_term_forced_on
      claim: With its label term forced on, V beats III
      where: Table 1
      source: control
      forms: *both
      gain: {of: "csml_v{form}_forced.single", over: "csml_iii{form}.single"}
    - id: v_beats_iv
      claim: Learning from both (V) beats labels alone (IV)
      where: Table 1
      forms: *both
      published: &v_iv {of: "csml_v{form}.single", over: "csml_iv{form}.single"}
      gain: *v_iv
    - id: learning_helps
      claim: The learned metric (V) beats no learning on the same features
      where: Section 4.4
      source: control
      main: true
      forms: *both
      gain: {of: "csml_v{form}.single", over: csml_unlearned.single}
    - id: ranking_term_alone
      claim: The ranking term alone (III), forced on, beats no learning
      where: Section 4.4
      source: control
      forms: [repaired]
      gain: {of: csml_iii_forced.single, over: csml_unlearned.single}
    - id: label_term_alone
      claim: The label term alone (IV), forced on, beats no learning
      where: Section 4.4
      source: control
      forms: [repaired]
      gain: {of: csml_iv_forced.single, over: csml_unlearned.single}
    - id: v_beats_i_at_any_length
      claim: CSML (V) beats I with any number of words from 2 to 10
      where: Fig. 4
      forms: *both
      benchmarks: [corel5k]
      gain:
        of: "csml_v{form}.single"
        over: csml_i.single
        metric: [f1_at_2, f1_at_3, f1_at_4, f1_at_5, f1_at_6, f1_at_7, f1_at_8, f1_at_9, f1_at_10]
    - id: v_annotates_better
      claim: CSML (V) annotates better than MBRM and JEC
      where: Tables 2 and 3
      forms: *both
      gain: {of: "csml_v{form}.single", over: [mbrm.single, jec.single]}
    - id: v_retrieves_better
      claim: CSML (V) retrieves better than CRM-Rectangles and MBRM
      where: Table 4
      forms: *both
      benchmarks: [corel5k]
      gain: {of: "csml_v{form}.single", over: [crm_grid.single, mbrm.single], metric: map_all}

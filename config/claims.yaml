# The empirical claims of both papers, each with the checks that decide it. docs/results.md has the rules.
# A run is method.protocol. The metric is f1 unless named. Published figures come from published.yaml.
# With the default neighbours, promotion harms TagProp sigma-ML on Corel5k, so under batch TagProp means ML.

margin: 0.02 # for no_gain: a gain whose whole interval lies below this counts as none

claims:
  - paper: SKL-CRM
    claim: SKL-CRM reaches its published F1
    where: Table 1
    benchmarks: &three [corel5k, iaprtc12, espgame]
    checks: [{reaches: skl_crm.batch}]
  - paper: SKL-CRM
    claim: SKL-CRM reaches its published precision, recall and N+
    where: Table 2
    benchmarks: *three
    checks:
      - {reaches: skl_crm.batch, metric: precision}
      - {reaches: skl_crm.batch, metric: recall}
      - {reaches: skl_crm.batch, metric: n_plus}
  - paper: SKL-CRM
    claim: The CRM on 15 features reaches its published F1
    where: Table 1
    benchmarks: *three
    checks: [{reaches: crm15.single}]
  - paper: SKL-CRM
    claim: The 15 features beat the original CRM's regions
    where: Section 5.3
    benchmarks: [corel5k]
    checks: [{reaches: crm15.single, of: crm_regions}]
    note: This rests on a quoted figure. The paper did not rerun the regions, and nor does this check.
  - paper: SKL-CRM
    claim: Promotion of rare words helps
    where: Section 4.1
    benchmarks: *three
    checks: [{beats: [crm15.batch, crm15.single]}]
    note: &pooled >-
      Promotion gains less on a larger test set, and less again where folds are promoted apart and then pooled.
  - paper: SKL-CRM
    claim: SKL-CRM beats the CRM on 15 features, when both are promoted
    where: Section 5.3
    benchmarks: *three
    checks: [{beats: [skl_crm.batch, crm15.batch]}]
  - paper: SKL-CRM
    claim: Learned kernels beat the default ones, when both select features
    where: Abstract
    benchmarks: *three
    checks: [{beats: [skl_crm.batch, skl_crm_default_kernels.batch]}]
  - paper: SKL-CRM
    claim: Data-adaptive kernels beat standard ones
    where: Section 6
    benchmarks: *three
    checks: [{beats: [skl_crm.batch, skl_crm_standard_kernels.batch]}]
  - paper: SKL-CRM
    claim: Most chosen kernels are data-adaptive
    where: Section 5.3
    benchmarks: *three
    checks: [{alignment: mostly_adaptive}]
  - paper: SKL-CRM
    claim: No chosen kernel is the default one
    where: Section 5.3
    benchmarks: *three
    checks: [{alignment: no_default}]
  - paper: SKL-CRM
    claim: A few features are enough
    where: Abstract
    benchmarks: *three
    checks: [{alignment: at_most_nine}, {no_gain: [crm15.batch, skl_crm.batch]}]
  - paper: SKL-CRM
    claim: Two features give 90% of the F1
    where: Section 5.3
    benchmarks: [corel5k]
    checks: [{beats: [skl_crm_two_features.batch, skl_crm.batch], share: 0.9}]
  - paper: SKL-CRM
    claim: Two features beat TagProp, when both are promoted
    where: Section 5.3
    benchmarks: [corel5k]
    checks: [{beats: [skl_crm_two_features.batch, tagprop_ml.batch]}]
  - paper: SKL-CRM
    claim: Features added late get smaller shapes p
    where: Section 5.3
    benchmarks: *three
    checks: [{alignment: shapes_fall}]
  - paper: SKL-CRM
    claim: Weighting the chosen kernels adds nothing
    where: Section 5.3
    benchmarks: *three
    checks: [{no_gain: [skl_crm_weighted.batch, skl_crm.batch]}]
  - paper: SKL-CRM
    claim: The best kernel for a feature depends on the data set
    where: Abstract
    benchmarks: *three
    checks: [{alignment: differs_elsewhere}]
  - paper: SKL-CRM
    claim: SKL-CRM beats TagProp sigma-ML, as the paper compares them (batch against single)
    where: Section 5.3
    benchmarks: [corel5k]
    checks: [{beats: [skl_crm.batch, tagprop_sigma_ml.single]}]
    note: *pooled
  - paper: SKL-CRM
    claim: SKL-CRM beats TagProp under the same protocol
    where: Section 5.3
    benchmarks: [corel5k]
    checks: [{beats: [skl_crm.batch, tagprop_ml.batch]}, {beats: [skl_crm.single, tagprop_sigma_ml.single]}]
  - paper: SKL-CRM
    claim: SKL-CRM is competitive with TagProp sigma-ML on the larger data sets
    where: Section 5.3
    benchmarks: [iaprtc12, espgame]
    min_images: 15000
    checks: [{no_gain: [tagprop_sigma_ml.single, skl_crm.batch]}]
  - paper: SKL-CRM # as the paper compares them: batch against single
    claim: SKL-CRM beats JEC and TagProp SD and ML
    where: Table 2
    benchmarks: *three
    checks:
      - {beats: [skl_crm.batch, jec.single]}
      - {beats: [skl_crm.batch, tagprop_sd.single]}
      - {beats: [skl_crm.batch, tagprop_ml.single]}
    note: *pooled
  - paper: SKL-CRM
    claim: 2PKNN-ML stays ahead of SKL-CRM
    where: Table 3
    benchmarks: *three
    checks: [{beats: [2pknn_ml.batch, skl_crm.batch]}]

  - paper: CSML
    claim: V reaches its published precision, recall and N+
    where: Table 1
    benchmarks: &two [corel5k, espgame]
    checks:
      - {reaches: csml_v.single, metric: precision}
      - {reaches: csml_v.single, metric: recall}
      - {reaches: csml_v.single, metric: n_plus}
  - paper: CSML
    claim: V reaches that F1 with Eq. 17 as it is printed
    where: Section 3.4
    benchmarks: *two
    checks: [{reaches: csml_v_printed.single, of: csml_v}]
  - paper: CSML
    claim: V reaches its published MAP over all words
    where: Tables 4 and 5
    benchmarks: [corel5k, corel30k]
    checks: [{reaches: csml_v.single, metric: map_all}]
    context: [{beats: [csml_v.single, csml_unlearned.single], metric: map_all}, {reaches: csml_unlearned.single, metric: map_all, of: csml_v}]
    note: On Corel5k this owes nothing to learning, as the unlearned control reaches it too.
  - paper: CSML
    claim: II beats I
    where: Table 1
    benchmarks: *two
    checks: [{beats: [csml_ii.single, csml_i.single]}]
  - paper: CSML
    claim: Correlated propagation beats independent propagation
    where: Section 4.4
    benchmarks: *two
    checks: [{beats: [csml_ii.single, csml_ii_linear.single]}]
  - paper: CSML
    claim: Learned metrics beat the predefined one
    where: Table 1
    benchmarks: *two
    checks:
      - {beats: [csml_iii.single, csml_ii.single]}
      - {beats: [csml_iv.single, csml_ii.single]}
      - {beats: [csml_v.single, csml_ii.single]}
  - paper: CSML
    claim: Learned metrics beat the unlearned one on the same features
    where: Section 4.4
    benchmarks: *two
    checks:
      - {beats: [csml_iii.single, csml_unlearned.single]}
      - {beats: [csml_iv.single, csml_unlearned.single]}
      - {beats: [csml_v.single, csml_unlearned.single]}
  - paper: CSML
    claim: V beats III and IV
    where: Table 1
    benchmarks: *two
    checks: [{beats: [csml_v.single, csml_iii.single]}, {beats: [csml_v.single, csml_iv.single]}]
  - paper: CSML
    claim: V beats I with any number of words from 2 to 10
    where: Fig. 4
    benchmarks: [corel5k]
    checks: [{curve: [csml_v.single, csml_i.single]}]
  - paper: CSML
    claim: V annotates better than MBRM and JEC
    where: Tables 2 and 3
    benchmarks: *two
    checks: [{beats: [csml_v.single, mbrm.single]}, {beats: [csml_v.single, jec.single]}]
  - paper: CSML
    claim: V retrieves better than CRM-Rectangles and MBRM
    where: Table 4
    benchmarks: [corel5k]
    checks:
      - {beats: [csml_v.single, crm_grid.single], metric: map_all}
      - {beats: [csml_v.single, mbrm.single], metric: map_all}
  - paper: CSML
    claim: Fig. 1 shows conditional probabilities, such as P(water | ships)
    where: Fig. 1
    benchmarks: [corel5k]
    checks: [{conditional: [ships, water]}]

"""The stable ids of 2PKNN, and what it needs of the study."""

from tagmetric.methods.spec import MethodSpec

_PLAIN = MethodSpec(
    f"{__package__}.estimator.TwoPassKnn",
    ("two_pass",),
    batch_rule=("share_of_maximum",),
    memory=(1000, 6),
    distances="default",
)
METHODS = {
    "two_pass_knn": _PLAIN._replace(measures="means"),
    "two_pass_knn_ml": _PLAIN._replace(class_path=f"{__package__}.large_margin.TwoPassKnnMl"),
}
MODELS = {"two_pass_knn": f"{__package__}.votes.TwoPassModel"}

"""Score the relevance models again, with each test image barred from its own group."""

from pathlib import Path
from typing import Any

import numpy as np

from tagmetric.errors import InputError
from tagmetric.evaluation.metrics import metrics
from tagmetric.evaluation.own_group import annotate_without_own_group, findable
from tagmetric.evaluation.results import Results
from tagmetric.files import load_arrays
from tagmetric.models.crm import Crm
from tagmetric.models.validation import Validation
from tagmetric.report.table import Table, interval_cells, interval_columns
from tagmetric.workflow.job import run
from tagmetric.workflow.training import training_and_test


def main(inputs: Any, outputs: Any, settings: dict[str, Any]) -> None:
    results, split = Results(**settings["run"]), load_arrays(inputs.split)
    groups, labels, truth = results.collection.groups, split["labels"], results.test.labels
    if groups is None:
        raise InputError(f"{results.name} has no groups, so no image can be barred from its own")
    training_groups, test_groups = np.split(groups, [len(labels)])
    training, test = training_and_test(settings["features"], len(labels))
    validation = Validation(training, labels, [np.array(fold) for fold in split["folds"]])
    reachable = findable(truth, test_groups, labels, training_groups)

    rows = []
    for method, protocol in (Path(path).stem.split(".") for path in inputs.models):
        chosen = results.chosen(method, protocol)
        model = Crm(protocol=protocol, betas=[chosen["beta"]], mus=[chosen["mu"]], pairs=chosen["pairs"])
        usual = model.fit(training, labels, validation).annotate(test)
        barred = annotate_without_own_group(model, test, test_groups, training_groups)
        cases = {
            "usual": (truth, *usual),
            "barred": (truth, *barred),
            "barred_on_findable_labels": (reachable, *barred),
        }
        row = {"method": method, "protocol": protocol}
        for name, case in cases.items():
            row |= interval_cells(name, metrics(*case), "f1")
        rows.append(row)
    note = f"{reachable.sum():,} of the {truth.sum():,} test labels are findable: their word occurs in another group."
    title = "F1 when a test image may not use its own group"
    table = Table(title, ["method", "protocol", *cases], rows, note, interval_columns(*cases))
    table.save(Path(outputs[0]).with_suffix(""))


if __name__ == "__main__":
    run(main)

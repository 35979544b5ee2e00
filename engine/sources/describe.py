"""A data set as the Data page and `convas data` show it."""

from engine.data.audit import audit
from engine.data.dataset import Dataset
from engine.data.summary import Summary
from engine.kinds import kind_of


def describe(dataset: Dataset) -> Summary:
    samples = dataset.samples
    summary = Summary(
        signature=dataset.signature,
        source_schema=dataset.interface.source_schema,
        target=dataset.interface.target,
        original_labels=samples.original_labels,
        class_counts=tuple(dataset.class_counts().tolist()),
        sets=tuple(map(len, dataset.sets)),
        findings=tuple(audit(dataset)),
        columns=tuple(samples.columns),
        preview=tuple(map(tuple, samples.preview)),
        sheets=samples.sheets,
    )
    return kind_of(dataset.interface).describe(dataset, summary)

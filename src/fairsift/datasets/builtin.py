"""The built-in data sets, with the changes that a user may make to them."""

from collections.abc import Collection
from dataclasses import replace

from fairsift.data.dataset import Dataset
from fairsift.data.demo import load_demo
from fairsift.data.groups import match_references, require_two_groups
from fairsift.datasets.studies import load_study
from fairsift.errors import InputError, listing
from fairsift.files import FileSpec
from fairsift.files.groups import group_rules, refuse_continuous

_CHANGEABLE = ("sensitive", "reference", "bins", "unknown", "rename", "features", "drop", "keep_sensitive", "controls")


def load_builtin(name: str, spec: FileSpec, given: Collection[str] = ()) -> Dataset:
    """`given` names the keys of `spec` that the user set."""
    if fixed := [key for key in given if key not in (*_CHANGEABLE, "builtin")]:
        raise InputError(
            f"dataset.{fixed[0]} is for your own file, so set dataset.path too. Of {name}, only "
            f"{listing(_CHANGEABLE)} can be changed."
        )
    dataset = load_demo() if name == "demo" else load_study(name)
    if not set(given) & set(_CHANGEABLE):
        return dataset
    usual = {rule.column: (rule, group) for rule, group in zip(dataset.rules, dataset.references, strict=True)}
    spec = replace(spec, sensitive=spec.listed("sensitive") or list(usual)).spelled_as(list(dataset.table))
    rules = group_rules(spec, dataset.table, ".")
    references = dict(
        zip(spec.listed("sensitive"), match_references(spec.listed("sensitive"), spec.reference), strict=True)
    )
    for column in spec.listed("sensitive"):
        if column in usual and not rules[column].edges:
            rule, group = usual[column]
            rules[column] = replace(rules[column], edges=rule.edges, against_rest=rule.against_rest)
            references[column] = group if references[column] is None else references[column]
    refuse_continuous(dataset.table, rules, spec)
    attributes = tuple(rules[c].encode(dataset.table, group) for c, group in references.items())
    require_two_groups(attributes)

    left_out = dict.fromkeys(spec.listed("drop"), "listed in dataset.drop")
    if "keep_sensitive" in given and not spec.keep_sensitive:
        left_out |= dict.fromkeys(spec.listed("sensitive"), "sensitive attribute")
    kept = [*dataset.feature_names, *(spec.listed("sensitive") if spec.keep_sensitive else ())]
    if listed := spec.listed("features"):
        left_out = {name: "not listed in dataset.features" for name in kept if name not in listed} | left_out
        kept += listed
    features = tuple(dict.fromkeys(column for column in kept if column not in left_out))
    reasons = {
        c: reason for c, reason in (dataset.preparation.left_out_columns | left_out).items() if c not in features
    }
    return replace(
        dataset,
        feature_names=features,
        rules=tuple(rules[column] for column in spec.listed("sensitive")),
        attributes=attributes,
        controls=dataset.table[spec.listed("controls")] if spec.controls else None,
        scan_rules=tuple(rule for rule in dataset.scan_rules if rule.column in features),
        preparation=replace(dataset.preparation, left_out_columns=reasons),
    )

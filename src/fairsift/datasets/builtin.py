"""The built-in data sets, with the changes that a user may make to them."""

from collections.abc import Collection
from dataclasses import replace

from fairsift.data.dataset import Dataset
from fairsift.data.demo import load_demo
from fairsift.data.groups import encode_attribute, match_references, require_two_groups
from fairsift.datasets.studies import load_study
from fairsift.errors import InputError, listing
from fairsift.files import FileSpec
from fairsift.files.rows import group_rules, refuse_continuous

_CHANGEABLE = ("sensitive", "reference", "bins", "drop", "keep_sensitive")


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
            rules[column], group = usual[column]
            references[column] = group if references[column] is None else references[column]
    refuse_continuous(dataset.table, rules, spec)
    attributes = tuple(encode_attribute(c, rules[c].apply(dataset.table), group) for c, group in references.items())
    require_two_groups(attributes)

    left_out = dict.fromkeys(spec.listed("drop"), "listed in dataset.drop")
    if "keep_sensitive" in given and not spec.keep_sensitive:
        left_out |= dict.fromkeys(spec.listed("sensitive"), "sensitive attribute")
    kept = [*dataset.feature_names, *(spec.listed("sensitive") if spec.keep_sensitive else ())]
    features = tuple(dict.fromkeys(column for column in kept if column not in left_out))
    reasons = {
        c: reason for c, reason in (dataset.preparation.left_out_columns | left_out).items() if c not in features
    }
    return replace(
        dataset,
        feature_names=features,
        rules=tuple(rules[column] for column in spec.listed("sensitive")),
        attributes=attributes,
        scan_rules=tuple(rule for rule in dataset.scan_rules if rule.column in features),
        preparation=replace(dataset.preparation, left_out_columns=reasons),
    )

"""The name under which each kind of result has its template and its figures."""

_KINDS = {
    "Audit": "audit",
    "Scan": "scan",
    "Selection": "selection",
    "Comparison": "mitigation",
    "Explanation": "explanation",
    "StoppingSearch": "stopping_search",
    "MitigationSearch": "mitigation_search",
    "RunComparison": "runs",
}


def kind_of(result: object) -> str:
    # By name, since importing every stage would slow the commands that use only one.
    return _KINDS[type(result).__name__]

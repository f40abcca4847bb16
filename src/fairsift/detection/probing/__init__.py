"""The questions that follow a first audit: is the gap explained, is it moving, where else is it, at which cut-off?

An `Audit` holds these results, so nothing here may import `detection.result`.
"""

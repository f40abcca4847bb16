"""The commands' work: each joins the stages, from a plain config to a report."""

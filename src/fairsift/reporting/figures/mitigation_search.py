"""Figures of the search for a mitigator's settings."""

from fairsift.reporting.figures.charts import BLUE, GREY, ORANGE, Figures, canvas, legend
from fairsift.reporting.wording import short_metric, words
from fairsift.tuning.results import MitigationSearch


def figures(search: MitigationSearch) -> Figures:
    figure, axes = canvas(f"The front of {words(search.method)}", 3.2)
    trials, front = search.trials, search.front
    handles = [
        *axes.plot(trials["validation_gap"], trials["validation_score"], ".", color=GREY),
        *axes.plot(front["validation_gap"], front["validation_score"], "o-", color=BLUE, fillstyle="none"),
        *axes.plot(front["test_gap"], front["test_score"], "^", color=ORANGE),
        *axes.plot(search.plain["gap"], search.plain["score"], "s", color="black"),
    ]
    axes.set(xlabel=f"worst gap in {short_metric(search.metric)}", ylabel=words(search.objective))
    legend(
        figure,
        handles,
        ["trials, on validation rows", "front, on validation rows", "front, on test rows", "plain, on test rows"],
    )
    yield "front", figure

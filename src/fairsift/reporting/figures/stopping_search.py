"""Figures of the search for stopping thresholds."""

from fairsift.reporting.figures.charts import BLUE, ORANGE, Figures, canvas, legend
from fairsift.tuning.results import StoppingSearch


def figures(search: StoppingSearch) -> Figures:
    figure, axes = canvas("Correlation against the number of models", 3.2)
    trials, handles = search.trials, []
    for column, marker, colour in (("mean_correlation", "o", BLUE), ("fresh_correlation", "^", ORANGE)):
        handles += axes.plot(trials["mean_models"], trials[column], marker, color=colour, markersize=4, alpha=0.6)
    claimed, fresh = search.winners.values()
    winners = [claimed["mean_models"], fresh["mean_models"]], [claimed["mean_correlation"], fresh["fresh_correlation"]]
    handles += axes.plot(*winners, "s", color="black", fillstyle="none", markersize=10)
    axes.set(xlabel="models trained, on average", ylabel="mean correlation")
    legend(figure, handles, ["claimed", "on fresh models", "the winners"], columns=3)
    yield "trade_off", figure

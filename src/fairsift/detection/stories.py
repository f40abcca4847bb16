"""The built-in metrics rest on six rates. Each rate is one story, which can be told without a metric's name."""

from dataclasses import dataclass

from fairsift.metrics import Metric, Rate, rates
from fairsift.results.wording import words


@dataclass(frozen=True)
class Story:
    subject: str
    rank: int  # a decision maker should hear the lowest first
    # Its share of the chance of a false alarm. Most goes where users need the audit to be sharp.
    weight: float
    is_main: bool = False  # the others follow from the main ones and the base rates


_STORIES = {
    rates.selection_rate.sides: Story("who gets accepted", 0, 0.45, is_main=True),
    rates.true_positive_rate.sides: Story("who is wrongly refused", 1, 0.2, is_main=True),
    rates.false_positive_rate.sides: Story("who is wrongly accepted", 2, 0.15, is_main=True),
    rates.error_rate.sides: Story("how often decisions are wrong", 4, 0.07),
    rates.false_omission_rate.sides: Story("how often a refusal proves wrong", 5, 0.065),
    rates.precision.sides: Story("how often an acceptance proves right", 6, 0.065),
}
_BOTH_ERRORS = Story("both kinds of error together", 3, 0.1)

_SENTENCES = {
    rates.selection_rate: "{share} get the favourable decision{label}",
    rates.true_positive_rate: "of those whose true outcome was favourable, {share} are accepted",
    rates.false_negative_rate: "of those whose true outcome was favourable, {share} are refused",
    rates.false_positive_rate: "of those whose true outcome was not favourable, {share} are accepted",
    rates.error_rate: "{share} of decisions are wrong",
    rates.false_omission_rate: "of those refused, {share} had a favourable true outcome",
    rates.precision: "of those accepted, {share} had a favourable true outcome",
    rates.false_discovery_rate: "of those accepted, {share} had an unfavourable true outcome",
}


def story_of(metric: Metric) -> Story:
    if metric.rates == (rates.false_positive_rate, rates.true_positive_rate):
        return _BOTH_ERRORS
    return story_of_rate(metric.rates[0]) if len(metric.rates) == 1 else _other_story(metric.name)


def story_of_rate(rate: Rate) -> Story:
    return _STORIES.get(rate.sides) or _other_story(rate.name)


def _other_story(name: str) -> Story:
    return Story(words(name), len(_STORIES) + 1, 0.1)


def rate_in_words(rate: Rate, share: str, favorable: object) -> str:
    # A label such as 0 or True would only puzzle the reader.
    label = f" (\u201c{favorable}\u201d)" if isinstance(favorable, str) and len(favorable) > 1 else ""
    return _SENTENCES[rate].format(share=share, label=label) if rate in _SENTENCES else f"the {rate.meaning} is {share}"

"""What a fix does and what it costs, in words that need no statistics."""

from collections.abc import Iterator

from fairsift.detection.counting import FEWEST_SHOWN
from fairsift.detection.stories import story_of
from fairsift.fixing.effect import LEVELS_DOWN, NOTICEABLE, Effect
from fairsift.results.wording import and_list, percent, quoted


def effect_in_words(effect: Effect) -> str:
    return " ".join([_gap_and_accuracy(effect), *_people(effect), *_side_effects(effect)])


def price_of_blindness(blind: Effect, sighted: Effect, is_fix: bool) -> str:
    """Beside a cut-off for each group, on the same rows. `blind` is the fix, or else the nearest thing to one."""
    ours, theirs = (effect.fixed.overall["accuracy"] for effect in (blind, sighted))
    sighted_figures = f"a gap of {_size(sighted)} at {percent(theirs)} accuracy"
    ceiling = f"A separate cut-off for each group, which some laws forbid, would give {sighted_figures}"
    if not is_fix:
        but = f", but {blind.objection}" if blind.objection else ""
        ceiling = (
            f"In trials on the training rows, where the plain model is {percent(blind.plain.overall['accuracy'])} "
            f"accurate, the fairest model without the group had a gap of {_size(blind)} at {percent(ours)}{but}. "
            f"{ceiling}"
        )
    costs = []
    if theirs - ours >= 0.001:
        is_clear = blind.beside(sighted).score_change()[1] < 0
        costs.append(f"{100 * (theirs - ours):.1f} points of accuracy" + ("" if is_clear else " (which may be chance)"))
    if not blind.is_within_tolerance and blind.after.size > sighted.after.size + NOTICEABLE:
        costs.append("a wider gap")
    return f"{ceiling}, so not using the group costs {and_list(costs) if costs else 'no accuracy here'}."


def _size(effect: Effect) -> str:
    share = percent(effect.after.size)
    return share if effect.plain.metric(effect.aim.metric).is_ratio else share.replace("%", " points")


def _gap_and_accuracy(effect: Effect) -> str:
    metric, sizes = effect.plain.metric(effect.aim.metric), (effect.before.size, effect.after.size)
    if metric.is_ratio:
        change = "from {} to {} of the higher rate".format(*map(percent, sizes))
    else:
        change = "from {} to {} points".format(*(percent(size).removesuffix("%") for size in sizes))
    before, after = (percent(audit.overall["accuracy"]) for audit in (effect.plain, effect.fixed))
    accuracy = f"stays at {before}" if before == after else f"goes from {before} to {after}"
    limit = "" if effect.is_within_tolerance else ", which is still past the limit"
    return f"It takes the widest gap in {story_of(metric).subject} {change}{limit}. Accuracy {accuracy}."


def _people(effect: Effect) -> Iterator[str]:
    """The two sides of the gap."""
    gap = effect.aim.gap
    if gap is None:
        return
    table = effect.people[effect.people["attribute"] == gap.attribute.name]
    table = table.set_index("group")[["n", "gained", "lost"]].reindex(effect.aim.sides, fill_value=0)
    moves = [
        f"{abs(net):,} {'more' if net >= 0 else 'fewer'} of the {size:,} in {quoted(group)}"
        for group, size, net in zip(table.index, table["n"], table["gained"] - table["lost"], strict=True)
        if size >= FEWEST_SHOWN
    ]
    if moves:
        yield f"It accepts {and_list(moves)}."
    if LEVELS_DOWN in effect.flags:
        yield "So no group gains: the gap shrinks only because others lose."


def _side_effects(effect: Effect) -> Iterator[str]:
    def subjects(names: list[str]) -> list[str]:
        """The odds metrics would only repeat the two rates that they are made of."""
        stories = {story_of(metric) for metric in map(effect.plain.metric, names) if len(metric.rates) < 2}
        stories.discard(story_of(effect.plain.metric(effect.aim.metric)))
        return [story.subject for story in sorted(stories, key=lambda story: (story.rank, story.subject))]

    reversed_ = subjects(effect.metrics_that_it("reverses"))
    broken = [subject for subject in subjects(effect.metrics_that_it("breaks")) if subject not in reversed_]
    harms = [f"tilts {and_list(reversed_)} the other way"] if reversed_ else []
    harms += [f"takes {and_list(broken)} past the limit for some group"] if broken else []
    if harms:
        yield f"In exchange it {', and '.join(harms)}."
    left = [gap for gap in effect.fixed.gaps if not gap.attribute.is_intersection and gap.story.is_main]
    if others := [
        name for name in dict.fromkeys(gap.attribute.name for gap in left) if name not in effect.aim.attributes
    ]:
        yield f"It leaves a gap by {and_list(others)}."

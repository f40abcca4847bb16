"""What to do, what it costs, and which model is saved: the first screen's words."""

from collections.abc import Sequence

from fairsift.detection import Audit
from fairsift.fixing.aim import Aim
from fairsift.fixing.attempt import DROP, Attempt
from fairsift.fixing.choice import Choice, closes_gap
from fairsift.fixing.effect import Effect
from fairsift.fixing.telling import effect_in_words, price_of_blindness
from fairsift.mitigation import FairThresholds
from fairsift.results.wording import and_list, quoted

NO_GAP = "no gap is established, so a fix would only chase chance"
_NONE_FOUND = "No convincing alternative was found"


def about_fix(
    fix: Attempt, attempts: Sequence[Attempt], aim: Aim, choice: Choice | None, exposed: Sequence[str]
) -> str:
    assert fix.effect is not None
    told = [effect_in_words(fix.effect), _use_of_groups(fix, exposed)]
    if objection := fix.objection if aim.gap else NO_GAP:
        return " ".join(
            [f"The fix that you named ({fix.title}) is saved, but it is not recommended: {objection}.", *told]
        )
    if choice and fix.method != DROP:
        drops = (trial for trial in choice.trials if trial.method == DROP and trial.effect and not trial.objection)
        if drop := next((trial for trial in drops if trial.effect and closes_gap(trial.effect)), None):
            told.append(f"Simply {drop.title} would close the gap too, at a greater cost in accuracy.")
    if choice and not fix.needs_sensitive and (ceiling := _ceiling(attempts)):
        told.append(price_of_blindness(fix.effect, ceiling, is_fix=True))
    return " ".join([f"Recommended fix, and the model that is saved: {fix.title}.", *told])


def about_no_fix(
    plain: Audit,
    attempts: Sequence[Attempt],
    aim: Aim,
    choice: Choice | None,
    exposed: Sequence[str],
    obstacle: str | None,
) -> str:
    if plain.is_constant:
        told = ["The plain model gives every row the same decision. Train a better one before judging a fix."]
    elif aim.gap is None:
        told = [f"No fix is recommended: {NO_GAP}."]
    elif obstacle or choice is None:
        told = [f"{_NONE_FOUND}, as no alternative could be trained. {str(obstacle).removesuffix('.')}."]
    else:
        told = [_none_convinces(choice, attempts)]
        blind = [trial.effect for trial in choice.trials if trial.effect and not trial.needs_sensitive]
        useful = [effect for effect in blind if effect.after.size < effect.before.size]
        if useful and (ceiling := _ceiling(choice.trials)):
            told.append(price_of_blindness(min(useful, key=lambda effect: effect.after.size), ceiling, is_fix=False))
    reads = f", and it reads {and_list(map(quoted, exposed))}" if exposed else ""
    return " ".join([*told, f"The model is saved as it is{reads}."])


def _none_convinces(choice: Choice, attempts: Sequence[Attempt]) -> str:
    if chosen := choice.chosen:
        objection = next(attempt.objection for attempt in attempts if attempt.method == chosen.method)
        return f"{_NONE_FOUND}. The best in trials was {chosen.title}, but on the test rows {objection}."
    kind = "method" if choice.allow_sensitive else "model that does without the group"
    return f"{_NONE_FOUND}: no {kind} clearly narrows the gap without doing harm."


def _use_of_groups(fix: Attempt, exposed: Sequence[str]) -> str:
    if fix.needs_sensitive:
        return "It uses each person's group in the decision, which some laws forbid."
    if not set(exposed) <= set(fix.dropped):
        return "As trained here, it still reads each person's group as a feature."
    if fix.method == DROP:
        return "It needs no one's group to decide."
    unread = f" and no longer reads {and_list(map(quoted, exposed))}" if exposed else ""
    return f"It needs no one's group to decide{unread}, but the groups were used to train it."


def _ceiling(attempts: Sequence[Attempt]) -> Effect | None:
    """Group thresholds, if they are a fix."""
    return next((a.effect for a in attempts if a.method == FairThresholds.name and not a.objection), None)

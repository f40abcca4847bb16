"""The default mitigation: search on the training rows, and confirm the choice once on the test rows."""

import time
import warnings
from dataclasses import replace
from typing import cast

import numpy as np

from fairsift.common.arrays import Bools, Floats
from fairsift.data.dataset import Dataset
from fairsift.data.groups import intersect
from fairsift.errors import InputError
from fairsift.fixing.aim import Aim
from fairsift.fixing.attempt import Attempt
from fairsift.fixing.choice import Choice
from fairsift.fixing.comparison import Comparison
from fairsift.fixing.effect import Bench
from fairsift.fixing.search import Search
from fairsift.mitigation import FairThresholds
from fairsift.mitigation.base import TrainingRows
from fairsift.mitigation.blind_folds import Folds, Recipe
from fairsift.mitigation.group_index import GroupIndex
from fairsift.mitigation.rules import MeanScore
from fairsift.mitigation.scoring import HeldOutScores
from fairsift.mitigation.thresholds import ThresholdRule
from fairsift.running.methods import CANNOT_REFIT, Fitted, fit_on, model_to_ship, try_method
from fairsift.running.plan import Plan
from fairsift.running.training import Training, outcomes_of

_MIN_GROUP_SIZE = 30
_FEWER_ROWS = "The candidates were trained on {:,} of these rows, which may be far fewer than the given model had."


def search(plan: Plan, training: Training, bench: Bench) -> Comparison:
    aim, train, started = bench.aim, training.train, time.perf_counter()
    if not training.can_refit:
        ceiling = try_method(FairThresholds.name, {"constraints": aim.constraints}, plan, training, bench)
        return Comparison(bench.plain, (ceiling,), aim, obstacle=CANNOT_REFIT)
    try:
        folds = Folds(training.learner, _rows_to_balance(plan.narrowed(train)), training.seed, training.n_jobs)
        judged = train.take(folds.judged)
        with warnings.catch_warnings(action="ignore"):  # the plain model's are in the report already
            plain = None if training.prefit else folds.try_out([Recipe()])[0]
    except ValueError as error:
        return Comparison(bench.plain, (), aim, obstacle=str(error).strip().partition("\n")[0])
    decided, scores = (plain.decided, plain.scores) if plain else training.model.decide_and_score(judged.X)
    trial_bench = bench.for_trials(outcomes_of(judged, decided))
    candidates = Search(folds, train, trial_bench, plain)
    with warnings.catch_warnings(action="ignore"):
        candidates.run()
    choice = Choice(trial_bench.plain, aim, tuple(candidates.trials), takes_simplest=True)
    attempts = []
    if chosen := choice.chosen:
        confirmed = _confirm(chosen, candidates.recipes[chosen], folds, training, bench)
        attempts.append(replace(confirmed, seconds=time.perf_counter() - started))

    # The ceiling reuses the plain model's folds, so it costs no training.
    models = tuple(plain.models) if plain else (training.model,)
    fitted, accepted = _group_thresholds(
        MeanScore(models, (1 / len(models),) * len(models)), scores, folds, plan, training, aim
    )
    attempts.append(replace(fitted.attempt(training, bench), model=None))
    ceiling = Attempt(FairThresholds.name, FairThresholds.title, True, trial_bench.judge(accepted))

    notes = [*candidates.notes, *([_FEWER_ROWS.format(len(train.y))] if training.prefit else [])]
    obstacle = None if candidates.recipes else candidates.trials[0].error
    choice = replace(choice, trials=(*choice.trials, ceiling))
    return Comparison(bench.plain, tuple(attempts), aim, notes=tuple(notes), choice=choice, obstacle=obstacle)


def _confirm(chosen: Attempt, recipe: Recipe, folds: Folds, training: Training, bench: Bench) -> Attempt:
    blinding = folds.blinding(recipe)
    with warnings.catch_warnings(action="ignore"):
        model = folds.fit(recipe)
    effect = bench.judge(*model.decide_and_score(blinding(training.test.X)))
    return replace(chosen, effect=effect, model=model_to_ship(model, training.train, blinding))


def _group_thresholds(
    scorer: MeanScore, scores: Floats, folds: Folds, plan: Plan, training: Training, aim: Aim
) -> tuple[Fitted, Bools]:
    """Fitted to the judged rows' `scores`, with its decisions on them."""
    train, judged = training.train, folds.judged
    # The other rows stay, with no weight, so that it knows every group that a test row can be in.
    all_scores, weights = np.zeros((2, len(train.y)))
    all_scores[judged], weights[judged] = scores, folds.rows.weights_or_ones[judged]
    thresholds = FairThresholds(HeldOutScores(scorer, all_scores), aim.constraints, random_state=training.seed)
    fitted = fit_on(replace(train, weights=weights), thresholds, plan)
    slots = thresholds.groups_.slots(plan.narrowed(train).sensitive)[judged]
    return fitted, scores >= cast(ThresholdRule, thresholds.rule_).thresholds[slots]


def _rows_to_balance(rows: Dataset) -> TrainingRows:
    """People whose group is not known are trained on, but are no group to balance."""
    joint = intersect(rows.attributes)
    is_known = ~np.isin(joint.codes, [code for code in joint.unknown if code != joint.reference])
    counted = is_known if rows.weights is None else is_known & (rows.weights > 0)
    if len(np.unique(joint.codes[counted])) < 2:
        raise InputError("The training rows hold only one known group. Give more rows.")
    index = GroupIndex(rows.attributes, _MIN_GROUP_SIZE, counted)
    slots = np.where(is_known, index.training_slots(rows.attributes), -1)
    return TrainingRows(rows.X, rows.y, slots, len(index.names), rows.weights)

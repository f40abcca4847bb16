"""The table of commands, and what users are told of them. It is plain text, so that `--help` imports nothing.

A command is `fairsift.commands.<name>`, which has a dataclass `Config` and a function `<name>`.
"""

import traceback
from typing import NamedTuple

from fairsift.common.text import without_passwords
from fairsift.errors import BAD_INPUT, FAILED, InputError


class Command(NamedTuple):
    summary: str
    keys: str
    has_report: bool = True  # it is tracked, writes an output folder, and can be swept


_AUDITING = """
  dataset.path=FILE           CSV, TSV, JSON lines, Parquet, Feather or Excel. docs/data.md explains every key
  dataset.target=COLUMN       The true outcome
  dataset.favorable=VALUE     The good outcome, or several: [1,2,8]. Or for numbers, dataset.at_least= or at_most=
  dataset.sensitive=COLUMN    Or a list: 'dataset.sensitive=[sex,race]'
  dataset.reference=GROUP     The group to compare with (default: the largest)
  dataset.bins.age=[25,60]    Bands. Likewise dataset.unknown=[8888] and dataset.rename.sex={M:male}
  dataset.drop=[COLUMN,...]   Columns to leave out. Or dataset.features=, the only ones to use
  dataset.count=COLUMN        How many people a row stands for. dataset.weight= is for sampling weights
  dataset.join=FILE           A second file with outcomes or groups, which shares the column dataset.key=
  dataset.controls=[COLUMN]   For the adjusted gap. dataset.time= and dataset.every=month audit over time
  model_uri=URI               Your fitted model: an MLflow URI or folder, or a joblib file. Loading it runs its code.
                              The rows must be ones that it was not trained on
  explain=                    shap, lime, all, none; explain.rows=typical explains single rows
  metrics=                    standard, published, or a list of names
  gate.METRIC=[LOW,HIGH]      Exit with 3 unless every group is within these bounds
  audit.baseline=URI          Exit with 3 if the model is clearly less fair than this one. Or dataset.baseline=COLUMN
  tracking.register=NAME      Register the model in MLflow, unless the gate fails
  seed=0, engine=local        One seed drives everything; engine=dask uses Dask"""
_WITH_REPORT = """
  output_dir=FOLDER           Gets result.json and report.html (default: a new folder in outputs/)
  tracking.experiment=NAME    The MLflow experiment, in ./mlflow.db or at MLFLOW_TRACKING_URI
  -m, --multirun              One run for each combination of values: -m seed=0,1,2
  --config-dir FOLDER, --cfg  Use your own configs (default: ./conf); print the composed config and stop"""
_RUN = """
  dataset=                    demo, adult, bank, compas, german, students, or your file
  model=                      xgboost, logit, rf, svc, mlp, knn; or model._target_=any.sklearn.Classifier
  method=                     robust, counts, base, proposed, none
  mitigation=                 search, all, none, or one method, such as refit, thresholds or reweighing
  +experiment=                metric_study, student_study"""
_AUDIT = """
  dataset.prediction=COLUMN   The decisions, in the target's labels. Some metrics need no target
  dataset.score=COLUMN        Or scores, with dataset.threshold=0.5 or top=10%. lower_is_favorable=true for risks"""
_TUNE = """
  tune=stopping               The default: search method.max_mad and method.min_metrics
  tune.datasets=[NAME,...]    Default: the dataset of `fairsift run`, which may be your own file
  tune.models=[NAME,...]      Default: logit, rf, svc, mlp, knn
  tune.search=                grid, tpe (with tune.n_trials=60)
  tune=mitigation             Search the settings of mitigation=NAME, accuracy against tune.metric=METRIC
  tune.storage=URL            Default: ./optuna.db. The same command resumes its study"""
_COMPARE = """
  compare.experiment=NAME     Default: tracking.experiment. Each filter takes one value or a list
  compare.dataset=NAME        Likewise compare.model, compare.method and compare.tags.KEY"""
_PREDICT = """
  model_uri=URI               An MLflow URI or folder, or a joblib file. Loading it runs its code
  input=FILE                  CSV, TSV, JSON lines, Parquet, Feather or Excel
  output=FILE                 The same rows with a column `prediction`, as .csv, .tsv or .parquet"""

COMMANDS = {
    "run": Command("Train or load a model, audit it, select metrics, mitigate, explain and report", _RUN + _AUDITING),
    "audit": Command("Audit the decisions in a file, or audit and explain a saved model", _AUDIT + _AUDITING),
    "tune": Command("Search the stopping thresholds, or a mitigation's settings, with Optuna", _TUNE),
    "compare": Command("Summarise the runs in MLflow", _COMPARE),
    "predict": Command("Apply a saved model to a new file", _PREDICT, has_report=False),
    "ui": Command("Open MLflow's UI on the runs", "\n  port=5000                   On 127.0.0.1", has_report=False),
}
_GENERAL = """\
fairsift: audit a binary classifier, find the fairness metrics that matter, explain the gap and mitigate it.

usage: fairsift <command> [-m] [key=value ...]

{commands}

try:
  fairsift run
  fairsift run dataset.path=loans.csv dataset.target=decision dataset.favorable=approved dataset.sensitive=sex
  fairsift <command> --help

exit status: 0 done, 2 bad input, 3 a fairness gate failed, 1 anything else"""


def help_text(name: str | None) -> str:
    if name not in COMMANDS:
        return _GENERAL.format(commands="\n".join(f"  {key:10}{entry.summary}" for key, entry in COMMANDS.items()))
    summary, keys, has_report = COMMANDS[name]
    return (
        f"usage: fairsift {name} [key=value ...]\n\n{summary}. Defaults come first.\n{keys}{_WITH_REPORT * has_report}"
    )


def explain_failure(error: Exception) -> tuple[int, str]:
    """The exit status, and what to print."""
    if isinstance(error, InputError):
        return BAD_INPUT, without_passwords(f"error: {error}")
    return FAILED, without_passwords("".join(traceback.format_exception(error)))

"""The help texts. They are plain strings, so that `--help` imports nothing."""

GENERAL = """\
fairsift: audit a binary classifier, find the fairness metrics that matter, explain the gap and mitigate it.

usage: fairsift <command> [-m] [key=value ...]

commands:
  run       Train, audit, select metrics, mitigate, explain, report and track
  audit     Audit predictions that are already in a file
  tune      Search the stopping thresholds, or a mitigation's settings
  compare   Summarise the runs in MLflow
  predict   Apply a logged model to a new file
  ui        Open MLflow's UI on the runs

try:
  fairsift run
  fairsift run dataset.path=loans.csv dataset.target=decision dataset.favorable=approved dataset.sensitive=sex
  fairsift run -m dataset=german,compas model=logit,rf method=base,robust
  fairsift <command> --help

exit status: 0 done, 2 bad input, 3 a fairness gate failed, 1 anything else
"""

_FILE = """\
  dataset.path=FILE           CSV or TSV (compressed too), Parquet, xlsx or xls
  dataset.target=COLUMN       The true outcome
  dataset.favorable=VALUE     The good outcome; needed unless the target is 0/1 or true/false
  dataset.unfavorable=VALUE   If the target has more values, the other one to keep
  dataset.sensitive=COLUMN    Or a list: 'dataset.sensitive=[sex,race]'
  dataset.reference=GROUP     The group to compare with (default: the largest)
  dataset.bins.COLUMN=[25,60] Cut a numeric sensitive column into bands
  dataset.drop=[COLUMN,...]   Columns to leave out
  dataset.weight=COLUMN       Sample weights
"""

_GATE = """\
  metrics=                    standard, published, or a list of names
  gate.METRIC=[LOW,HIGH]      Exit with 3 unless every group is within these bounds
"""

_COMMON = """
common:
  seed=0                      One seed drives everything
  output_dir=FOLDER           Gets result.json and report.html (default: a new folder in outputs/)
  tracking.experiment=NAME    The MLflow experiment, in ./mlflow.db or at MLFLOW_TRACKING_URI
  engine=                     local, dask
  -m, --multirun              One run for each combination of values: -m seed=0,1,2
  --config-dir FOLDER         Your own configs (default: ./conf)
  --cfg                       Print the composed config and stop
"""

COMMANDS = {
    "run": f"""\
usage: fairsift run [-m] [key=value ...]

Train a model, audit it, select the metrics to watch, mitigate, explain, and write a report.

choices (default first):
  dataset=                    demo, adult, bank, compas, german, students, file
  model=                      xgboost, logit, rf, svc, mlp, knn; or model._target_=any.sklearn.Classifier
  method=                     robust, base, proposed, none
  mitigation=                 thresholds, reweighing, lfr, adversarial, exponentiated_gradient,
                              calibrated_odds, reject_option, all, none
  explain=                    shap, lime, all, none; explain.rows=typical explains single rows
  +experiment=                metric_study, student_study
{_GATE}
your own file:
{_FILE}{_COMMON}""",
    "audit": f"""\
usage: fairsift audit dataset.path=FILE dataset.sensitive=COLUMN dataset.prediction=COLUMN [key=value ...]

Audit decisions that are already made. Without a target, it gives the metrics that need none.

{_FILE}\
  dataset.prediction=COLUMN   The decisions, in the target's labels
  dataset.score=COLUMN        Or scores, with dataset.threshold=NUMBER: at or above it is favourable
{_GATE}{_COMMON}""",
    "tune": f"""\
usage: fairsift tune [tune=stopping|mitigation] [key=value ...]

Search with Optuna. The study is kept in ./optuna.db, and the same command resumes it.

tune=stopping, the default, searches method.max_mad and method.min_metrics:
  tune.datasets=[NAME,...]    Default: the dataset of `fairsift run`, which may be your own file
  tune.models=[NAME,...]      Default: logit, rf, svc, mlp, knn
  tune.search=                grid, tpe (with tune.n_trials=60)

tune=mitigation searches the settings of mitigation=NAME, accuracy against the gap:
  tune.metric=METRIC          Default: statistical_parity_difference
  tune.n_trials=30
{_COMMON}""",
    "compare": f"""\
usage: fairsift compare [key=value ...]

Summarise the runs in MLflow as tables, figures and one page. Each filter takes one value or a list.

  compare.experiment=NAME     Default: tracking.experiment
  compare.dataset=NAME
  compare.model=NAME
  compare.method=NAME
  compare.tags.KEY=VALUE
{_COMMON}""",
    "predict": """\
usage: fairsift predict model_uri=URI input=FILE output=FILE

Write the input's rows with one more column, `prediction`, in your own labels.

  model_uri=URI               What `fairsift run` printed: runs:/<run id>/model, or a model folder
  input=FILE                  CSV or TSV (compressed too), Parquet, xlsx or xls
  output=FILE                 Ending in .csv, .tsv or .parquet

Loading a model runs its code, so use only models that you trust.
""",
    "ui": """\
usage: fairsift ui [port=5000]

Start MLflow's UI on 127.0.0.1, on ./mlflow.db or the store that MLFLOW_TRACKING_URI names.
""",
}

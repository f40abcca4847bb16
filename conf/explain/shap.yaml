method: shap
rows: null # typical, or a list of row numbers. The output then shows those people's values
max_rows: null

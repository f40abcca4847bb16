method: shap

builtin: compas

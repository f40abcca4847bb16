builtin: german

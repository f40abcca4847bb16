builtin: demo

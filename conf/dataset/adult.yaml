builtin: adult

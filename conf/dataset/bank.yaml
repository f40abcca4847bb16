builtin: bank

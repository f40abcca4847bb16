builtin: students

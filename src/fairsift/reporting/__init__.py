"""Pages, figures, tables and the terminal summary. All of it is drawn from results, and none changes them."""

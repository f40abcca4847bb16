# A method's own settings go under its name: mitigation.lfr.n_prototypes=20
name: all
constraints: null

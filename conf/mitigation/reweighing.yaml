name: reweighing

name: lfr

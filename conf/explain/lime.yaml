method: lime

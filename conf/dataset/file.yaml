path: null # your own file; docs/data.md explains the keys

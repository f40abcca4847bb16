name: search
constraints: null # null aims at the gap that the audit established

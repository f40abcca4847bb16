name: robust
sampler: proportional # or uniform
correlation: kendall # or pearson
absolute: true
stopping: settled # or mad, fixed
grouping: cover # or greedy
threshold: 0.5
margin: 1.28
cohesion: 0.6 # for grouping=cover; 1 lets it part any two metrics
min_models: 11
max_models: 30
sample_size: 1000
pinned: []
default_metrics: standard

# Only for stopping=mad
max_mad: 0.35
min_metrics: 10
mad_scale: none # or range, max_abs
mad_average: mean # or median

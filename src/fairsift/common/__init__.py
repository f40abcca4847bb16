"""What any program needs, and every package here may use: seeds, limits, safe files, progress and workers."""

"""What two or more of the planners use: errors, files, settings, kernels, models, workers, nodes."""

"""The grid of cells: folds, metrics, intervals, tests and reports."""

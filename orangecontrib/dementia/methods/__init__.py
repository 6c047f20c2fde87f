"""Published methods on plain arrays: one a file, each a scikit-learn estimator."""

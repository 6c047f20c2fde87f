"""From a classifier to an Orange `Learner`: a model for each pair of classes, and their vote."""

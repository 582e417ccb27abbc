"""The method from end to end: what the command line, `classwright.train` and the estimator call."""

"""Neural classifiers for tables."""

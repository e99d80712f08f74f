"""Empirical Bayes inside the database."""

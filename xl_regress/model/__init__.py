"""Columns and a spec -> a fitted model and its three tables."""

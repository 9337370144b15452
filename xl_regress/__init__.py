"""Accurate, honest regression for people who live in Excel."""

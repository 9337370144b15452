"""A grid of cell values -> named, typed columns -> a design matrix."""

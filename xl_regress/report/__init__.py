"""A fitted model -> a plain description of sheets and sentences."""

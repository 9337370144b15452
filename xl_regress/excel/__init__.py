"""Inside Excel: the add-in's build and install, its cell functions and its ribbon."""

"""Read by `project.numerics_version`."""

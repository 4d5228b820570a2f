"""study.yml: its settings, and how it is read."""

"""What every part uses, and that knows nothing of embeddings: files, locks, workers, progress."""

"""Planning, running and publishing the stages over batches of datasets."""

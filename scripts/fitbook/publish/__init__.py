"""The output folder. Whatever stops a run, no result and no file of the user's is lost."""

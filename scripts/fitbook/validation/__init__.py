"""Check a config against its keys and against what each family allows."""

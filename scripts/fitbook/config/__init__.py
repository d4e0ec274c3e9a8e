"""The config: its keys, its validation, and the datasets that it names."""

"""The fitbook command."""

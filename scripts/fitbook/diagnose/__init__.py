"""Checks, and every flag, concern and verdict."""

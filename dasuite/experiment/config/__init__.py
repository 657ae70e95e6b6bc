"""Configs: which methods run on which tasks."""

"""Example workflows, found by Orange through the `orange.widgets.tutorials` entry point."""

"""The ensemble that needs no tuning."""

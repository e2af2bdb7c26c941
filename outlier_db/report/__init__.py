"""A scan as one page that needs no other file, and runs no script."""

from .page import page

__all__ = ["page"]

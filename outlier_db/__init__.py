"""Outlier analytics inside DuckDB. Start with `register`."""

from pathlib import Path

# An installed package holds `sql` and `udfs`. In a checkout they stand beside this folder.
if not Path(__file__).with_name("udfs").is_dir():
    __path__.append(str(Path(__file__).parent.parent))

from .facade import Outliers, register

__all__ = ["Outliers", "register"]
__version__ = "0.1.0"

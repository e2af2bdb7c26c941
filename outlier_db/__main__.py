"""`python -m outlier_db` is the `outlier-db` command."""

from .cli import main

raise SystemExit(main())

"""`outlier-db dbt-package`: copy the dbt package into a project."""

import argparse
import shutil
from pathlib import Path
from typing import Any

from .. import sql
from .common import UsageError

_PLACE = "packages/outlier_db"


def add_to(commands: Any) -> None:
    parser = commands.add_parser("dbt-package", help="copy the dbt package into a dbt project")
    parser.add_argument("project", nargs="?", default=".", type=Path, metavar="PROJECT")
    parser.add_argument("--force", action="store_true", help="replace files that differ")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    package, target = Path(sql.__file__).with_name("dbt"), arguments.project / _PLACE
    if not (arguments.project / "dbt_project.yml").is_file():
        raise UsageError(
            f"{arguments.project} has no dbt_project.yml. Name a dbt project's folder."
        )
    for file in package.rglob("*.*"):
        copy = target / file.relative_to(package)
        if copy.exists() and copy.read_bytes() != file.read_bytes() and not arguments.force:
            raise UsageError(f"{copy} differs from this version's. Give --force to replace it.")
    shutil.copytree(package, target, dirs_exist_ok=True, copy_function=shutil.copyfile)
    print(f"Copied the package to {target}. List it in packages.yml, and run `dbt deps`:\n")
    print(f"packages:\n  - local: {_PLACE}")
    return 0

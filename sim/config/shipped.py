"""Where the shipped group files and recipes are."""

from pathlib import Path


def shipped(name: str) -> Path:
    """The folder `conf` or `experiments`: inside an installed package, or else in the checkout."""
    package = Path(__file__).parents[1]
    return package / "shipped" / name if (package / "shipped").is_dir() else package.parent / name


def recipe_names() -> list[str]:
    return sorted(path.stem for path in shipped("experiments").glob("*.yaml"))

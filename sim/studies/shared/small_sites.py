"""What a folder's earlier runs still hold of the sites that are now too small to be written."""

from pathlib import Path

from sim.report.tables import read_csv
from sim.studies.shared.folder import REPLACED, RESULTS
from sim.support.checks import shown
from sim.support.lists import names


def still_held(out: str | None, small_sites: list[str]) -> list[str]:
    """A warning for each table in `replaced/` that has a row of one of these sites."""
    if out is None or not small_sites:
        return []
    warnings = []
    for path in sorted(Path(out).expanduser().glob(f"{REPLACED}/*/{RESULTS}")):
        written = set(read_csv(path, ["site"])["site"])
        if held := [site for site in small_sites if site in written]:
            listed = names(list(map(shown, held)), 5)
            warnings.append(
                f"{REPLACED}/{path.parent.name} still holds an earlier run's figures for {listed}, now left out "
                "as too small. Delete that folder before you share this one."
            )
    return warnings

"""Peak memory as each dimension of a simulation grows, in the library and in the command."""

import tempfile
from pathlib import Path

from benchmarks.timing import command, header, process, row, target

CASES = {
    "Baseline: 10⁴ replicates of [10, 20, 30]": ([10, 20, 30], 10**4, ["sizes=[10,20,30]"]),
    "10⁸ replicates": ([10, 20, 30], 10**8, ["sizes=[10,20,30]"]),
    "A hospital of 10⁸ records, 10 replicates": ([10, 10**8], 10, ["sizes=[10,1e8]"]),
    "10,000 hospitals, 2,000 replicates": ("[20] * 10_000", 2000, ["profile=equal", "profile.players=10000"]),
}


def quantiles() -> None:
    header("4,000 replicates", "Without", "With `quantiles=[0.5]`", "Its store", "Target")
    command("sizes=[10,20]", "quantiles=[0.5]")
    for players in (2000, 10_000):
        words = ["profile=equal", f"profile.players={players}", "r=10", "replicates=4000"]
        plain = command(*words)
        with tempfile.TemporaryDirectory() as folder:
            usage = command(*words, "quantiles=[0.5]", f"out={folder}")
            store = Path(folder, "chunks.sqlite").stat().st_size / 1e6
        is_met = usage.seconds <= 3 * plain.seconds and usage.megabytes <= 2 * plain.megabytes and store < 100
        cells = (f"{each.megabytes:.0f} MB, {each.seconds:.1f} s" for each in (plain, usage))
        row(f"{players:,} hospitals", *cells, f"{store:.0f} MB", target("3× the time, 2× the memory, 100 MB", is_met))


def main() -> None:
    header("Case", "`sim.simulate`", "`sharesim`", "Target")
    # Compiling takes memory of its own, once.
    command("sizes=[10,20]")
    for name, (sizes, replicates, words) in CASES.items():
        library = process(f"import sim; sim.simulate({sizes}, r=10, replicates={replicates})")
        whole = command(*words, "r=10", f"replicates={replicates}")
        cells = (f"{usage.megabytes:.0f} MB, {usage.seconds:.1f} s" for usage in (library, whole))
        row(name, *cells, target("500 MB", max(library.megabytes, whole.megabytes) < 500))
    quantiles()

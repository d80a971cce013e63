"""Peak memory as each dimension of a simulation grows, in the library and in the command."""

from benchmarks.timing import command, header, process, row, target

CASES = {
    "Baseline: 10⁴ replicates of [10, 20, 30]": ([10, 20, 30], 10**4, ["sizes=[10,20,30]"]),
    "10⁸ replicates": ([10, 20, 30], 10**8, ["sizes=[10,20,30]"]),
    "A hospital of 10⁸ records, 10 replicates": ([10, 10**8], 10, ["sizes=[10,1e8]"]),
    "10,000 hospitals, 2,000 replicates": ("[20] * 10_000", 2000, ["profile=equal", "profile.players=10000"]),
}


def main() -> None:
    header("Case", "`sim.simulate`", "`sharesim`", "Target")
    # Compiling takes memory of its own, once.
    command("sizes=[10,20]")
    for name, (sizes, replicates, words) in CASES.items():
        library = process(f"import sim; sim.simulate({sizes}, r=10, replicates={replicates})")
        whole = command(*words, "r=10", f"replicates={replicates}")
        cells = (f"{usage.megabytes:.0f} MB, {usage.seconds:.1f} s" for usage in (library, whole))
        row(name, *cells, target("500 MB", max(library.megabytes, whole.megabytes) < 500))

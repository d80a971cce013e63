"""`python -m sim` is the `sharesim` command."""

from sim.cli import main

if __name__ == "__main__":
    raise SystemExit(main())

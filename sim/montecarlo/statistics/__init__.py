"""The instances of `Statistic`, and the tests that turn them into verdicts."""

"""Settings in, a `Run` out; and a run's folder."""

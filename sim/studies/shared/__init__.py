"""What all studies share: the interface, the common keys, and a run's folder."""

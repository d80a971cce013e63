"""From a random stream to the losses of some replicates."""

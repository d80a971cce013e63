"""The only package that knows Hydra: keys and recipes in, a run out."""

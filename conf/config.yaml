# What Hydra composes when there is no recipe. Each key's default is declared with it, in sim/studies/keys.py.
defaults:
  - _self_

# What Hydra composes when there is no recipe. Each key's default is declared with it, in its study's keys.py.
defaults:
  - _self_

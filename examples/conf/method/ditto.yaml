# With --config-dir examples/conf, this makes `ditto` a name like any other method's.
name: ../../ditto.py:ditto
lam: 1.0

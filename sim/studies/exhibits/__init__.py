"""The figures and tables of the shipped recipes.

An exhibit is a function of a `Lab` and of config keys, which are its other parameters. It yields items.
"""

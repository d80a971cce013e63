name: default

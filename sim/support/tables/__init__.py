"""Read users' tables as people save them."""

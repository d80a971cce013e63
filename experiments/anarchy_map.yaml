# The price of anarchy over sizes and r, against the bound 3/2, and the games that approach it.
study: exhibit
exhibit: anarchy_map
sizes: [[1, 8, 15], [1, 40, 60, 5000], [1, 3, 10, 30, 100, 300], [1, 2045, 2955, 37916570]]

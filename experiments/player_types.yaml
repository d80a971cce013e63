# The types T0 to T3, with the closest approach to each bound.
study: exhibit
exhibit: player_types
games: 10000

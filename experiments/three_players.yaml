# The authors' prices of anarchy for 35 games of three players, under both costs, beside ours.
study: exhibit
exhibit: three_players

# Four moves by single players that lead back to where they began.
study: exhibit
exhibit: move_cycle

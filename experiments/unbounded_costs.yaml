# Local learning and the grand coalition can each cost any multiple of the optimum.
study: exhibit
exhibit: unbounded_costs

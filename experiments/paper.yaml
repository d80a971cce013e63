# The figures and tables of the three papers, in their order, and then those of this project's own results.
study: collection
recipes:
  - stability_tables
  - two_sizes
  - error_vs_r
  - error_vs_size
  - stable_regions
  - cost_table
  - three_players
  - unbounded_costs
  - greedy_steps
  - anarchy_map
  - player_types
  - ratio_bound
  - modularity
  - proportional_regions
  - move_cycle
  - other_prices
  - side_payments

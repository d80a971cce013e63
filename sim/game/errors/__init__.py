"""Where a game's errors come from: formulas, tables or measurements, and any preference over them."""

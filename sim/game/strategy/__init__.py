"""Games in which each player picks an action, and the coalition is fixed."""

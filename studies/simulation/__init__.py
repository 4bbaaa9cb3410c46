"""The annotation loop and the planner, tried with gold answers."""

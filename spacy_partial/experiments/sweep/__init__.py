"""Complete against partial annotation at equal budgets (Ning et al. 2019)."""

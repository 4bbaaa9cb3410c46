"""Ways to spend a budget of labels."""

READING = 0.1  # the usual cost of reading a token, where an answer costs 1

"""From any inputs to one corpus: finding their formats, reading and merging them."""

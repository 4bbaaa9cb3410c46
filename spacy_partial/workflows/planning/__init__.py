"""`plan`: partial or complete annotation, in the time that there is."""

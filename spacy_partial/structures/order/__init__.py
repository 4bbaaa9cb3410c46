"""Orders of events, which a composition table keeps consistent."""

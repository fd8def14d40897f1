"""Where chains start. Nothing here has to be exact."""

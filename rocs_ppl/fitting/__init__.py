"""From a model and a network to a fit: the plan, the driver, and when to stop."""

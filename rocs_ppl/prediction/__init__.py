"""`LinkPredictor`: the stacked evidence joined with ROCS, with candidates and reasons."""

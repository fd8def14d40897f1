"""The engine that holds every pair of nodes, and its moves."""

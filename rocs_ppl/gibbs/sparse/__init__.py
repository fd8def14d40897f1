"""The engine that holds only the links and the unknown pairs, and its moves."""

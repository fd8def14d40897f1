"""What suits a network: an engine, slots and a schedule. None of it follows the clock."""

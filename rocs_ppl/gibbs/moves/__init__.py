"""The moves that every engine shares."""

"""Collision checking: a loose, fast model for the search, and a proof on the real shapes for the answer."""

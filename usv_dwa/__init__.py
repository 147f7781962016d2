"""Follow a route with a boat."""

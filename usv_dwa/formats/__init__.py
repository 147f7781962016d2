"""The files that boat people have: routes, land and traffic in; tracks out."""

"""Users' files and message-shaped data, turned into robots, scenes and requests."""

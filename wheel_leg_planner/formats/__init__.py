"""Users' files to typed values."""

"""What a person who answers sees and calls."""

"""What is believed about each outcome, given the answers."""

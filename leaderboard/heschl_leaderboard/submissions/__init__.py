"""What a submitter and a server agree on: the card, the bundle and the limits."""

"""From results to the table of the leaderboard."""

"""The leaderboard: its ranking, its site, its published results and its submission server."""

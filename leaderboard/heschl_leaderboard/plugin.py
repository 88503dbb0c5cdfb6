"""The leaderboard's entry point. It has no commands to register."""

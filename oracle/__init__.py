"""The teacher: the game contract, the games, the players and the search."""

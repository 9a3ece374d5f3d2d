"""How a game is played: the loop, the players, the teachers and the search."""

"""The third-party flappy-bird-gymnasium, through the Gymnasium adapter."""

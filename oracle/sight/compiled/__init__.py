"""What sight does for every frame, compiled."""

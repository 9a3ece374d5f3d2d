"""A side-scrolling platformer: reach the flag of a level never seen before, on one life."""

"""The real screen, the keyboard and a window, and the takes that are recorded from them."""

"""A boss fight on one screen, with a picture that is hard to read on purpose."""

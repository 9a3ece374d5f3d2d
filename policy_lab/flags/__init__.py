"""The flags of each command. They import little, so that --help is quick."""

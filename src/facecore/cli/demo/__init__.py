"""The demo: the command, and a module for each of its parts."""

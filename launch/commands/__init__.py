"""One module for each command, whose `run` takes the parsed options and returns an exit status."""

"""The commands of `python -m sst`. torch takes seconds to import, so each refuses bad input before it does."""

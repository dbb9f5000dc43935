"""Between ordinary writing and the form of a corpus. Nothing here imports torch."""

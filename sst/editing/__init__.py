"""Edit search: swap a few phrases, and keep the smallest change that flips a sentence and reads well."""

RECORD = "editor.json"  # in a model's folder

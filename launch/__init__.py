"""The cluster side: sweep -> plan -> submit -> status -> collect. Only a running job imports torch."""

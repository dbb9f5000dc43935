"""Noisers: a sentence goes in, and a mask over its words comes out."""

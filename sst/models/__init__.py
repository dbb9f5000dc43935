"""The encoder-decoder, the classifier and the rationale gate."""

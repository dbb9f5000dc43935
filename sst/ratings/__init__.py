"""Human evaluation, after section 4.3.2 of Sinclair (2022). docs/ratings.md is the guide."""

ASPECTS = ("sentiment", "fluency", "content")
KEY, SUMMARY = "key.json", "ratings.json"  # in a study's folder

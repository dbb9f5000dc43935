"""The papers' own figures, by their own classifiers and training sets."""

DISSERTATION, SECOND_PAPER = "Sinclair (2022)", "Mukherjee et al. (2022)"

# Tables 5.1 and 5.2: accuracy and BLEU of BART, then of DeleteOnly
TEST = {
    "yelp": {
        "rationale-15": "70.3 29.6 49.0 24.3",
        "rationale-20": "74.5 27.5 69.2 16.1",
        "rationale-30": "78.6 26.5 72.0 17.8",
        "rationale-40": "83.5 19.3 81.2 13.6",
        "rationale-50": "93.7 10.4 92.0 8.74",
        "saliency": "74.2 26.8 82.2 15.1",
    },
    "amazon": {
        "rationale-15": "28.5 36.4 39.2 19.5",
        "rationale-20": "31.4 32.4 40.0 29.6",
        "rationale-30": "35.2 25.8 42.4 22.3",
        "rationale-40": "48.1 22.1 51.7 16.4",
        "rationale-50": "44.7 17.3 58.8 11.0",
        "saliency": "53.6 36.9 47.4 21.3",
    },
}
# Table 2, on amazon-polarity
CONTENT_FIGURES = "accuracy", "sim", "mask_sim", "self_bleu", "mask_bleu", "lm_score", "length", "combined"
CONTENT = {
    "back-translation": "0.4 0.8282 0.7684 27.99 45.30 -78.61 11.90 40.85",
    "style-token": "13.2 0.5356 0.5596 4.77 8.64 -52.08 7.64 25.93",
    "style-loss": "19.4 0.6719 0.6553 8.43 18.04 -116.76 20.96 34.32",
    "two-transformers": "89.3 0.3940 0.6109 6.78 19.59 -79.04 13.74 56.66",
    "shared-encoder": "88.1 0.3968 0.6001 7.35 20.05 -77.98 12.50 56.03",
    "pretrained-encoder": "55.3 0.5916 0.7317 22.65 33.92 -93.34 13.40 54.13",
    "WG01-AG01-D": "71.4 0.5173 0.6944 17.07 29.78 -88.73 13.71 56.87",
    "WG01-AG01-M": "68 0.5361 0.7108 19.45 31.06 -86.31 12.63 56.71",
    "WG03-AG03-D": "83 0.4466 0.6481 11.71 24.45 -82.97 13.72 57.42",
    "WG03-AG03-M": "78.8 0.4815 0.6686 14.23 28.20 -82.73 12.98 57.96",
    "WP08-AP08-D": "66.9 0.5276 0.7010 19.47 31.34 -82.81 12.38 56.12",
    "WP08-AP08-M": "64 0.5475 0.7260 21.37 33.99 -89.10 12.87 56.86",
    "WP1-AP1-D": "58.7 0.5703 0.7265 22.70 33.06 -87.21 12.23 54.81",
    "WP1-AP1-M": "58.9 0.5673 0.7156 22.25 32.97 -86.55 12.22 54.48",
    "WG03-AG01-D": "68 0.5294 0.6966 17.87 30.86 -89.50 13.26 56.17",
    "WG03-AG01-M": "80.7 0.4730 0.6649 13.95 27.47 -82.75 13.07 58.22",
    "WG01-AG03-D": "85.2 0.4411 0.6461 11.75 25.38 -79.77 13.05 58.40",
    "WG01-AG03-M": "70 0.5339 0.7111 19.66 32.26 -84.34 12.38 57.80",
    "WP08-AP1-D": "61.6 0.5778 0.7362 22.54 34.95 -94.42 13.42 56.73",
    "WP08-AP1-M": "60.9 0.5543 0.7244 21.97 33.34 -85.54 12.55 55.56",
    "WP1-AP08-D": "68.5 0.5255 0.6987 19.27 31.15 -83.99 12.42 56.51",
    "WP1-AP08-M": "61.1 0.5603 0.7142 21.46 32.88 -85.99 12.12 55.13",
    "WG03-AP08-D": "67 0.5335 0.6968 20.26 31.73 -84.31 12.54 56.13",
    "WG03-AP08-M": "65.7 0.5464 0.7249 21.21 33.49 -85.02 12.53 57.23",
    "WP08-AG03-D": "83.3 0.4360 0.6354 11.00 24.32 -80.50 13.31 57.05",
    "WP08-AG03-M": "79.6 0.4730 0.6647 13.22 26.87 -83.14 13.21 57.65",
    "WG03P08-AG03P08-D": "65.5 0.5466 0.7045 20.31 32.56 -90.43 13.17 56.17",
    "WG03P08-AG03P08-M": "82 0.4600 0.6647 13.69 27.45 -79.60 12.75 58.64",
}


def quoted(dataset: str, method: str, noise: str) -> dict[str, dict[str, str]]:
    """Each paper's figures for a system, as it prints them."""
    if method in ("bart", "delete-only") and (row := TEST.get(dataset, {}).get(noise)):
        accuracy, bleu = row.split()[:2] if method == "bart" else row.split()[2:]
        return {DISSERTATION: {"classifier_accuracy": accuracy, "raw_bleu": bleu}}
    if dataset == "amazon-polarity" and (row := CONTENT.get(noise if method == "polarity-denoising" else method)):
        return {SECOND_PAPER: dict(zip(CONTENT_FIGURES, row.split(), strict=True))}
    return {}

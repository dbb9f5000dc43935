"""A job's seconds, as the measured rates times the sizes of its stages. Shared stages are left out on both sides."""

import math

import decoding
import training
from timing import CORPUS, WHOLE, report

TRAIN_SENTENCES = 443_000  # Yelp's, in Li et al. (2018)
DEV_SENTENCES = TEST_SENTENCES = 1000
VALIDATE_EVERY, BATCH = 250, 64
ACCEPTED = 0.6  # of the denoiser's transfers, by the classifier
SCHEDULES = (700, 120), (2000, 1000)  # steps of denoising and of self-training


def compare(step, decode, classify):
    for denoise, self_train in SCHEDULES:
        validations = sum(math.ceil(steps / VALIDATE_EVERY) for steps in (denoise, self_train))
        checked, steps = validations * DEV_SENTENCES + TEST_SENTENCES, denoise + self_train
        # The dissertation generates the whole parallel corpus, and we generate what training reads.
        everything, needed = checked + TRAIN_SENTENCES, checked + self_train * BATCH / ACCEPTED
        stock = steps * step[training.STOCK] + everything * (decode[decoding.STOCK] + classify[0])
        ours = {name: steps * step[name] + needed * (decode[name] + classify[1]) for name in (WHOLE, CORPUS)}
        report(
            f"A job of {denoise} + {self_train} steps, from those rates", {"the recipe on transformers": stock} | ours
        )

"""Everything that can change a result. The defaults are the dissertation's; docs/sweeps.md explains each."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from sst.errors import UserError, unknown

Count = Annotated[int, Field(gt=0)]
Whole = Annotated[int, Field(ge=0)]
Positive = Annotated[float, Field(gt=0)]
Share = Annotated[float, Field(ge=0, lt=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Word = Annotated[str, Field(pattern=r"^\S+$")]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)


class Pretrained(Section):
    """Each is a name on the Hugging Face hub or a path."""

    bart: str = "facebook/bart-base"
    judge: str = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    language_model: str = "openai-community/gpt2"
    word_vectors: str | None = None  # a GloVe text file; without one, they come from BART's embeddings


class Model(Section):
    vocabulary: Literal["whole", "corpus"] = "whole"
    label_words: Annotated[list[Word], Field(min_length=2, max_length=2)] | None = None
    encoder_sees_label: bool = False


class Schedule(Section):
    epochs: Positive = 20.0
    steps: Count | None = None  # replaces epochs
    batch_size: Count = 64
    learning_rate: Positive = 2e-5
    warmup_steps: Whole = 0
    decay: Literal["none", "linear"] = "none"
    clip: Positive | None = None
    validate_every: Count = 250
    patience: Whole = 0  # validations without a gain before stopping; 0 never stops early


class ClassifierSettings(Schedule):
    epochs: Positive = 2.0
    validate_every: Count = 1000
    hidden: Count = 256
    sentences: Count | None = None  # train on a sample of this size
    seed: Seed = 0


class SaliencySettings(Section):
    threshold: Positive = 15.0
    longest: Annotated[int, Field(ge=1, le=8)] = 4
    smoothing: Positive = 1.0


class RationaleSettings(Schedule):
    batch_size: Count = 128
    learning_rate: Positive = 2e-4
    validate_every: Count = 1000
    hidden: Count = 150
    dropout: Share = 0.5
    multiplier: Positive = 1e-4
    multiplier_rate: Positive = 0.01
    gap_decay: Share = 0.99
    penalty: Annotated[float, Field(ge=0)] = 0.0  # on the squared gap; unlike the multiplier, it also pushes up
    tolerance: Positive = 5.0  # points between the target and the dev masking rate
    tries: Count = 3
    seed: Seed = 0


class TransferSchedule(Schedule):
    patience: Whole = 3
    dev_sentences: Count = 1000


class SelfTrainSchedule(TransferSchedule):
    chunk: Count = 4096  # sentences of the parallel corpus that are generated at a time


class Settings(Section):
    precision: Literal["auto", "bf16", "fp16", "fp32"] = "auto"
    compile: bool = False  # like the hardware, it is recorded with a result but is no part of its name
    pretrained: Pretrained = Pretrained()
    model: Model = Model()
    classifier: ClassifierSettings = ClassifierSettings()
    saliency: SaliencySettings = SaliencySettings()
    rationale: RationaleSettings = RationaleSettings()
    denoise: TransferSchedule = TransferSchedule()
    self_train: SelfTrainSchedule = SelfTrainSchedule()


S = TypeVar("S", bound=Section)


def parse(kind: type[S], values: Mapping[str, Any]) -> S:
    """Check `values`, and name the first fault in one line."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
    name = ".".join(map(str, fault["loc"]))
    if fault["type"] == "missing":
        raise UserError(f"{name} is missing")
    if fault["type"] != "extra_forbidden":
        reason = "should be a table of settings" if fault["type"] == "model_type" else fault["msg"]
        raise UserError(f"{name} = {fault['input']!r}: {reason.removeprefix('Input ')}")
    section: Any = kind
    prefix = ""
    for part in fault["loc"][:-1]:
        section, prefix = section.model_fields[part].annotation, f"{prefix}{part}."
    raise unknown("setting", name, (prefix + field for field in section.model_fields))

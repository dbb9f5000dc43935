"""Everything that can change a result. The defaults are the papers'; docs/sweeps.md explains each."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from sst.errors import UserError, unknown

Count = Annotated[int, Field(gt=0)]
Whole = Annotated[int, Field(ge=0)]
Positive = Annotated[float, Field(gt=0)]
Weight = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, lt=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Word = Annotated[str, Field(pattern=r"^\S+$")]
Values = Annotated[list[str | int], Field(min_length=1)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)


class Pretrained(Section):
    """Each is a name on the Hugging Face hub or a path."""

    bart: str = "facebook/bart-base"
    judge: str = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    language_model: str = "openai-community/gpt2"
    similarity: str = "sentence-transformers/bert-base-nli-mean-tokens"
    fluency: str = "HuggingFaceTB/SmolLM2-135M"  # edit search ranks with it
    translator: str = "google-t5/t5-small"
    word_vectors: str | None = None  # a GloVe text file; without one, they come from BART's embeddings


class Data(Section):
    """How to read a dataset. Only the corpus that comes of it is part of a run's name."""

    encoding: str = "utf-8"
    text_column: str | None = None
    label_column: str | None = None
    labels: Annotated[dict[str, Values], Field(min_length=2, max_length=2)] | None = None  # each name's values
    held_out: Count = 500  # sentences of each label, for a dev or test split that the files lack

    @model_validator(mode="after")
    def _encoding_exists(self) -> Self:
        try:
            b"a".decode(self.encoding, "ignore")
        except (LookupError, ValueError):
            raise UserError(f"data.encoding: there is no text encoding called {self.encoding!r}") from None
        return self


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
    validate_every: Count | None = 250  # None is once an epoch
    patience: Whole = 0  # validations without a gain before stopping; 0 never stops early

    def total_steps(self, examples: int) -> int:
        return self.steps or math.ceil(self.epochs * examples / self.batch_size)

    def interval(self, examples: int) -> int:
        return self.validate_every or math.ceil(examples / self.batch_size)


class ClassifierSettings(Schedule):
    epochs: Positive = 2.0
    validate_every: Count | None = 1000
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
    validate_every: Count | None = 1000
    hidden: Count = 150
    dropout: Share = 0.5
    multiplier: Positive = 1e-4
    multiplier_rate: Positive = 0.01
    gap_decay: Share = 0.99
    penalty: Weight = 0.0  # on the squared gap; unlike the multiplier, it also pushes up
    tolerance: Positive = 5.0  # points between the target and the dev masking rate
    tries: Count = 3
    seed: Seed = 0


class TransferSchedule(Schedule):
    patience: Whole = 3
    dev_sentences: Count = 1000


class SelfTrainSchedule(TransferSchedule):
    chunk: Count = 4096  # sentences of the parallel corpus that are generated at a time


class PolaritySettings(Section):
    seed: Seed = 0


class DeleteOnlySettings(Schedule):
    epochs: Positive = 70.0
    batch_size: Count = 256
    learning_rate: Positive = 2e-4
    clip: Positive | None = 3.0
    validate_every: Count | None = None
    words: Count = 16000
    embedding: Count = 128
    hidden: Annotated[int, Field(ge=2)] = 512
    dropout: Share = 0.2
    dev_sentences: Count = 4000


class TranslationSettings(Section):
    sentences: Count | None = None  # train on a sample of this size
    dev_sentences: Count = 2000
    prefix: str | None = None  # before each sentence; by default, what the model's configuration has for German
    source_language: Word | None = None  # for a multilingual model, with the token that makes it write German
    first_token: Word | None = None


class TransformerSettings(Section):
    layers: Count = 4
    heads: Count = 8
    width: Count = 512
    feed_forward: Count = 512
    dropout: Share = 0.1
    subwords: Annotated[int, Field(ge=300)] = 30000

    @model_validator(mode="after")
    def _heads_share_the_width(self) -> Self:
        if self.width % self.heads:
            raise UserError(f"transformer.width = {self.width} is no multiple of transformer.heads = {self.heads}")
        return self


class TranslationSchedule(Schedule):
    epochs: Positive = 50.0
    learning_rate: Positive = 1e-4
    clip: Positive | None = 1.0
    validate_every: Count | None = None
    patience: Whole = 5


class PretrainSchedule(TranslationSchedule):
    corpus: str = "wmt-en-de"  # a folder among the datasets
    pairs: Annotated[int, Field(ge=2)] = 1_000_000
    seed: Seed = 0


class BackTranslationSchedule(TranslationSchedule):
    style_weight: Weight = 1.0


class PhraseSettings(Section):
    sentences: Annotated[int, Field(ge=2)] = 600_000  # learn from a sample of at most this size
    replacements: Annotated[int, Field(ge=1, le=1000)] = 30  # kept for each phrase


class CriticSettings(Schedule):
    steps: Count | None = 200
    batch_size: Count = 32
    learning_rate: Positive = 1e-4
    warmup_steps: Whole = 20
    decay: Literal["none", "linear"] = "linear"
    clip: Positive | None = 1.0
    validate_every: Count | None = None
    dev_sentences: Count = 1000

    @model_validator(mode="before")
    @classmethod
    def _epochs_replace_the_default_steps(cls, values: Any) -> Any:
        return {"steps": None} | values if isinstance(values, dict) and "epochs" in values else values


class SearchSettings(Section):
    """docs/methods.md says what each weight is of. They were chosen on Yelp's dev set."""

    strength: Annotated[float, Field(ge=0, le=1)] = 0.5
    most_edits: Annotated[int, Field(ge=1, le=16)] = 4
    candidates: Annotated[int, Field(ge=1, le=1000)] = 32  # the most that the critic reads
    finalists: Count = 16  # that the language model reads
    content: Weight = 2.5
    leftovers: Weight = 1.0
    growth: Weight = 1.8
    affinity: Weight = 0.7
    phrasing: Weight = 0.4
    polarity: Weight = 4.0
    lexicon: Weight = 5.0
    critic: Weight = 3.5
    naturalness: Weight = 1.5
    fluency: Weight = 1.1

    @property
    def pull(self) -> float:
        """What the strength multiplies the weights of polarity, lexicon and critic by."""
        return 10 ** (2 * self.strength - 1)


class Design(Section):
    """What tells the second paper's systems apart. The method chooses it."""

    encoders: Literal[1, 2] = 1  # two are one for each label
    decoders: Literal[1, 2] = 1
    style_token: bool = False
    style_loss: bool = False  # with a style embedding


class Settings(Section):
    precision: Literal["auto", "bf16", "fp16", "fp32"] = "auto"
    cuda_graphs: bool = True  # like the hardware, it is recorded with a result but is no part of its name
    data: Data = Data()
    pretrained: Pretrained = Pretrained()
    model: Model = Model()
    classifier: ClassifierSettings = ClassifierSettings()
    saliency: SaliencySettings = SaliencySettings()
    rationale: RationaleSettings = RationaleSettings()
    denoise: TransferSchedule = TransferSchedule()
    self_train: SelfTrainSchedule = SelfTrainSchedule()
    polarity: PolaritySettings = PolaritySettings()
    delete_only: DeleteOnlySettings = DeleteOnlySettings()
    translation: TranslationSettings = TranslationSettings()
    transformer: TransformerSettings = TransformerSettings()
    pretrain: PretrainSchedule = PretrainSchedule()
    back_translate: BackTranslationSchedule = BackTranslationSchedule()
    phrases: PhraseSettings = PhraseSettings()
    critic: CriticSettings = CriticSettings()
    search: SearchSettings = SearchSettings()


def parse[S: Section](kind: type[S], values: Mapping[str, Any]) -> S:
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

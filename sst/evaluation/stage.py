"""The stages that score: a run's test outputs, and the two baselines that its tables show."""

from pathlib import Path

from sst import files
from sst.data.corpus import EVAL_SET, Corpus
from sst.data.text import read_text, split_lines
from sst.evaluation import VERDICTS
from sst.evaluation.scorer import Scorer
from sst.models.classifier import Classifier
from sst.runtime import Work


def build(work: Work, corpus: Corpus, outputs: Path, **models: Path) -> files.Record:
    scores, verdicts = RunScorer(work, corpus, **models)(split_lines(read_text(outputs / "outputs.txt")))
    files.write_record(work.out / VERDICTS, verdicts, indent=None)
    return scores


def build_baselines(work: Work, corpus: Corpus, **models: Path) -> files.Record:
    """Copying the input, and the human rewrites."""
    files.write_record(work.out / EVAL_SET, corpus.eval_set().record())
    score, systems = RunScorer(work, corpus, **models), {"copy": corpus.test.texts, "human": corpus.references}
    return {name: score(texts)[0] for name, texts in systems.items() if texts}


class RunScorer:
    """The scorer, and the pipeline's own classifier."""

    def __init__(
        self,
        work: Work,
        corpus: Corpus,
        bart: Path,
        classifier: Path,
        language_model: Path,
        similarity: Path,
        judge: Path | None = None,
    ) -> None:
        self.test = corpus.eval_set()
        self.scorer = Scorer(judge, language_model, similarity, work.hardware.device)
        self.classifier = Classifier(bart, classifier, work.hardware)

    def __call__(self, outputs: list[str]) -> tuple[files.Record, files.Record]:
        scores, verdicts = self.scorer(outputs, self.test)
        own = [int(agrees) for agrees in self.classifier.agrees(outputs, self.test.targets)]
        figures = {"classifier_accuracy": 100 * sum(own) / len(own), "sentences": len(own)}
        return scores | figures, verdicts | {"classifier_accuracy": own}

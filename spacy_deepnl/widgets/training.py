"""The curves that a pipeline's training left in its meta."""

from spacy_deepnl.render.charts import training_curves
from spacy_deepnl.widgets.explorer import Explorer
from spacy_deepnl.widgets.pipes import lacks
from spacy_deepnl.widgets.views import View
from spacy_deepnl.workflows.curves import history_of
from spacy_deepnl.workflows.pipelines import Pipeline, load_pipeline


class TrainingExplorer(Explorer):
    title = "Training"

    def __init__(self, pipeline: Pipeline) -> None:
        super().__init__()
        self.nlp = load_pipeline(pipeline)
        self._rows = history_of(self.nlp)
        if not self._rows:
            self._open_empty(lacks(self.nlp, "training curves", "spacy_deepnl.train"))
            return
        self._view = View()
        self._open([], [self._view])

    def _draw(self) -> None:
        self._view.show(training_curves(self._rows))

"""The process that `start_training` runs: it trains one model and stores the outcome."""

import os
import sys
import tempfile
from pathlib import Path

import msgspec
from threadpoolctl import threadpool_limits

from tonelark.errors import TonelarkError
from tonelark.learn.tokens.index import read_index
from tonelark.learn.tokens.train import train_tokens
from tonelark.service.retraining.training_set import write_training_set
from tonelark.store import models
from tonelark.store.database import Store
from tonelark.store.streams import StreamFilter


def retrain(store: Store, model: models.Model) -> None:
    workspace = models.workspace(store, model.id)
    workspace.mkdir(mode=0o700, parents=True)
    with tempfile.TemporaryDirectory(dir=workspace) as scratch:
        index = write_training_set(store, StreamFilter(model.study), Path(scratch, "clips"))
        in_use, trained = models.folder_for(store, model.study, None), Path(scratch, "model")
        compared = train_tokens(read_index(index), trained, current=str(in_use or "default"))
        scores = {"before": compared.current, "after": compared.trained}
        models.keep(store, model.id, trained, scores, compared.held_out)


def main() -> None:
    data, url, model = msgspec.json.decode(sys.stdin.buffer.read())
    if sys.platform != "win32":
        os.nice(10)  # Live streams come first.
    with Store(Path(data), url) as store, threadpool_limits(1):
        try:
            retrain(store, models.MODELS.get(store, model))
        except TonelarkError as error:
            models.fail(store, model, error.message)


if __name__ == "__main__":
    main()

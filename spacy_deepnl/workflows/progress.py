"""Progress bars, which go to standard error and only where a person is watching."""

import warnings
from collections.abc import Iterable
from typing import Any

from tqdm import TqdmWarning

from spacy_deepnl.workflows.curves import Curves

with warnings.catch_warnings():
    warnings.simplefilter("ignore", TqdmWarning)  # a notebook without ipywidgets
    from tqdm.auto import tqdm


class _Bar(tqdm):  # type: ignore[misc]
    def __init__(self, *arguments: Any, **options: Any) -> None:
        self.curves = Curves()
        super().__init__(*arguments, **options)

    def __exit__(self, *error: Any) -> None:
        super().__exit__(*error)
        self.curves.draw()


def progress(
    description: str,
    unit: str,
    items: Iterable[Any] | None = None,
    total: int | None = None,
) -> Any:
    return _Bar(
        items,
        desc=description,
        total=total,
        unit=f" {unit}",
        unit_scale=True,
        leave=False,
        disable=None,
    )


def show_progress(bar: Any, done: int, total: int, loss: float | None = None) -> None:
    bar.total = total
    if loss is not None:
        bar.set_postfix_str(f"loss {loss:.3f}", refresh=False)
        bar.curves.add_loss(done, loss)
    bar.update(done - bar.n)

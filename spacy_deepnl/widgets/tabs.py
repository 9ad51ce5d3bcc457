"""Several explorers, each in a tab."""

from ipywidgets import Tab
from markupsafe import Markup

from spacy_deepnl.render.markup import join, tag
from spacy_deepnl.widgets.explorer import Explorer, Static


class Explorers(Static, Tab):  # type: ignore[misc]
    """Each explorer is an attribute, named as its tab is: `tabs.vectors`."""

    title = "Explorers"

    def __init__(self, explorers: list[Explorer]) -> None:
        super().__init__(explorers, titles=[explorer.title for explorer in explorers])
        self.layout.max_width = "1130px"
        self.add_class("dn-tabs")
        for explorer in explorers:
            setattr(self, explorer.title.lower(), explorer)

    def _static(self) -> Markup:
        return join(tag("h3", each.title) + each._static() for each in self.children)

"""The user's word on a morph's target, which overrides the ranking."""

from collections.abc import Callable, Hashable, Iterable, Sequence

from spacy_deepnl.corpus.names import fold


class Decisions:
    """confirmed: The target of some morphs. rejected: The targets that some lack.
    key: Gives what all spellings of one morph share, however a decision was typed.

    The two tables are changed in place.
    """

    def __init__(
        self,
        confirmed: dict[str, str],
        rejected: dict[str, list[str]],
        key: Callable[[str], Hashable],
    ) -> None:
        self._confirmed, self._rejected, self._key = confirmed, rejected, key
        self._look_up()

    def target(self, morph: str) -> str | None:
        return self._targets.get(self._key(morph))

    def barred(self, morph: str) -> set[str]:
        """Its rejected targets, folded."""
        return self._barred.get(self._key(morph), set())

    def rejected(self, morph: str) -> list[str]:
        spellings = self._spellings(morph, self._rejected)
        return [name for spelling in spellings for name in self._rejected[spelling]]

    def confirm(self, morph: str, target: str) -> None:
        for spelling in self._spellings(morph, self._confirmed):
            del self._confirmed[spelling]
        self._drop(morph, target)
        self._confirmed[morph] = target
        self._look_up()

    def reject(self, morph: str, target: str) -> None:
        self._drop(morph, target)
        self._rejected.setdefault(morph, []).append(target)
        self._look_up()

    def undo(self, morph: str, target: str) -> None:
        self._drop(morph, target)
        # The entry tells a saved pipeline that its decision is undone, and not lost.
        self._rejected.setdefault(morph, [])
        self._look_up()

    def respelled(
        self, listed: Sequence[str]
    ) -> tuple[dict[str, str], dict[str, list[str]]]:
        """New tables, with each morph in the letter case that a list has for it."""
        spellings = {fold(morph): morph for morph in listed}

        def respell(morph: str) -> str:
            return morph if morph in listed else spellings.get(fold(morph), morph)

        confirmed: dict[str, str] = {}
        rejected: dict[str, list[str]] = {}
        for morph, target in self._confirmed.items():
            is_taken = respell(morph) in confirmed or respell(morph) in self._confirmed
            confirmed[morph if is_taken else respell(morph)] = target
        for morph, targets in self._rejected.items():
            rejected.setdefault(respell(morph), []).extend(targets)
        return confirmed, rejected

    def _drop(self, morph: str, target: str) -> None:
        for spelling in self._spellings(morph, self._confirmed):
            if fold(self._confirmed[spelling]) == fold(target):
                del self._confirmed[spelling]
        for spelling in self._spellings(morph, self._rejected):
            rejected = self._rejected[spelling]
            rejected[:] = [name for name in rejected if fold(name) != fold(target)]

    def _spellings(self, morph: str, table: Iterable[str]) -> list[str]:
        key = self._key(morph)
        return [other for other in table if self._key(other) == key]

    def _look_up(self) -> None:
        self._targets = {self._key(m): t for m, t in self._confirmed.items()}
        self._barred: dict[Hashable, set[str]] = {}
        for morph, targets in self._rejected.items():
            self._barred.setdefault(self._key(morph), set()).update(map(fold, targets))

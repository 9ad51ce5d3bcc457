"""Covering a query with the known phrases that are worth the most together."""

from collections.abc import Iterable, Mapping, Sequence


class Segmenter:
    """units: Each phrase, as lower-case words between spaces, and what it is worth."""

    def __init__(self, units: Mapping[str, float]) -> None:
        self._units = units
        self._longest = max((unit.count(" ") + 1 for unit in units), default=0)

    def __call__(
        self, words: Sequence[str], extra: Iterable[tuple[int, int, float]] = ()
    ) -> list[tuple[int, int]]:
        """The start and end of each segment.

        extra: Further phrases, each as its start, end and worth.
        """
        options: list[list[tuple[int, float]]] = [[] for _ in words]
        for start, end, worth in extra:
            options[start].append((end, worth))
        best, ends = [0.0] * (len(words) + 1), list(range(1, len(words) + 1))
        for start in reversed(range(len(words))):
            phrase = words[start]
            for last in range(start + 1, min(start + self._longest, len(words))):
                phrase = f"{phrase} {words[last]}"
                if phrase in self._units:
                    options[start].append((last + 1, self._units[phrase]))
            best[start] = best[start + 1]
            for end, worth in options[start]:
                if worth + best[end] > best[start]:
                    best[start], ends[start] = worth + best[end], end
        segments, start = [], 0
        while start < len(words):
            segments.append((start, ends[start]))
            start = ends[start]
        return segments

"""Which texts have most to do with a topic."""

import re
from collections import Counter
from collections.abc import Sequence
from math import log

from council.domain.request import Request

TITLE_WEIGHT = 3


def topic_of(request: Request, paths: Sequence[str]) -> str:
    return " ".join([request.question, request.intent, request.focus, *paths[:50]])


def by_relevance(topic: str, texts: Sequence[str], titles: Sequence[str] = ()) -> list[int]:
    """Indexes, by the words shared with the topic; rare words count for more. Ties keep their order."""
    wanted = _words(topic)
    scores = _scores(wanted, texts)
    for n, score in enumerate(_scores(wanted, titles)):
        scores[n] += TITLE_WEIGHT * score
    return sorted(range(len(texts)), key=lambda n: -scores[n])


def _scores(wanted: set[str], texts: Sequence[str]) -> list[float]:
    shared = [_words(text) & wanted for text in texts]
    counts = Counter(word for each in shared for word in each)
    return [sum(log((len(texts) + 1) / counts[word]) for word in sorted(each)) for each in shared]


def _words(text: str) -> set[str]:
    return {word[:6] for word in re.findall(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]{3,}", text.lower())}

"""Which findings say the same thing, judged by their text."""

import math
import re
import struct
import unicodedata
from collections import Counter
from collections.abc import Sequence

THRESHOLD = 0.29
"""The mean similarity from which two groups are one."""

_COMPARED_CHARACTERS = 2000
_UNIT = 2**15
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # kana and Chinese characters
_FILLER = re.compile(
    "an?|and|are|as|at|be|because|been|but|by|can|could|does|for|from|has|have|if|in|instead|into|is|its?|may|of|on|or"
    "|should|so|than|that|the|their|then|there|this|to|was|were|when|where|which|while|will|with|would"
)


def group(texts: Sequence[str]) -> list[list[int]]:
    """The texts' indexes, with duplicates together. Every index is in one group, and all is in ascending order."""
    return link(similarities(texts))


def similarities(texts: Sequence[str]) -> list[list[float]]:
    """For each pair, the cosine of their word fragments, from 0 to 1.

    Fragments are not weighted by rarity, so a pair scores the same whatever else is in the list: two texts
    alone, or twenty reports of one fault, are judged like any others.
    """
    vectors = [_vector(text) for text in texts]
    holders = Counter(piece for vector in vectors for piece in vector)
    # A fragment's weights in all texts sit side by side in one integer, 32 bits each, so that one
    # multiplication does the work of a loop over the texts.
    columns: Counter[str] = Counter()
    for index, vector in enumerate(vectors):
        columns.update({piece: weight << 32 * index for piece, weight in vector.items() if holders[piece] > 1})
    matrix = []
    for index, vector in enumerate(vectors):
        packed = sum(weight * columns[piece] for piece, weight in vector.items()).to_bytes(4 * len(texts), "little")
        matrix.append([product / _UNIT**2 for product in struct.unpack(f"<{len(texts)}I", packed)])
        matrix[index][index] = 1.0
    return matrix


def link(similarity: Sequence[Sequence[float]], threshold: float = THRESHOLD) -> list[list[int]]:
    """Average linkage over a symmetric matrix. A pair at `-math.inf` never ends up in one group.

    It follows a chain of nearest neighbours until two groups are each other's nearest, which gives the same
    result as always merging the best pair, in quadratic time.
    """
    mean = [list(row) for row in similarity]
    growing = {index: [index] for index in range(len(mean))}
    finished: list[list[int]] = []
    chain: list[int] = []
    while growing:
        chain = chain or [next(iter(growing))]
        last, previous = chain[-1], chain[-2:-1]
        # The previous link is listed first so that it wins a tie, or the chain could run in a circle.
        others = previous + [index for index in growing if index != last]
        nearest = max(others, key=mean[last].__getitem__, default=None)
        if nearest is None or mean[last][nearest] < threshold:
            finished.append(sorted(growing.pop(chain.pop())))
        elif [nearest] == previous:
            del chain[-2:]
            joining = growing.pop(last)
            share = len(joining) / (len(joining) + len(growing[nearest]))
            growing[nearest] += joining
            for index in growing:
                a, b = mean[last][index], mean[nearest][index]
                mean[nearest][index] = mean[index][nearest] = min(share * a + (1 - share) * b, max(a, b))
        else:
            chain.append(nearest)
    return sorted(finished)


def _vector(text: str) -> dict[str, int]:
    """Of length `_UNIT`. Every word weighs the same, so that one long shared name does not make two faults one."""
    text = unicodedata.normalize("NFKC", text[:_COMPARED_CHARACTERS]).casefold()
    # In a script without spaces, any two neighbours may be a word.
    words = [{pair, *pair} for pair in re.findall(f"(?=([{_UNSPACED}]{{2}}))", text)]
    words += [_fragments(word) for word in re.findall(rf"[^\W{_UNSPACED}]+", text) if not _FILLER.fullmatch(word)]
    weights = {piece: len(pieces) ** -0.5 for pieces in sorted(words, key=len, reverse=True) for piece in pieces}
    length = math.hypot(*sorted(weights.values()))
    return {piece: int(weight / length * _UNIT) for piece, weight in weights.items()}


def _fragments(word: str) -> set[str]:
    padded = f" {word} "
    return {padded[at : at + size] for size in (3, 4) for at in range(len(padded) - size + 1)}

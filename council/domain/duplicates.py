"""Which findings say the same thing, judged by their text."""

import math
import re
import struct
import unicodedata
from collections.abc import Sequence
from itertools import groupby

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
    # A fragment's weights in the texts so far sit side by side in one integer, 32 bits each, so that one
    # multiplication does the work of a loop over those texts.
    columns: dict[str, int] = {}
    matrix: list[list[float]] = []
    for index, text in enumerate(texts):
        packed = 0
        for weight, pieces in _vector(text):
            packed += weight * sum(columns.get(piece, 0) for piece in pieces)
            placed = weight << 32 * index
            for piece in pieces:
                columns[piece] = columns.get(piece, 0) | placed
        row = [product / _UNIT**2 for product in struct.unpack(f"<{index}I", packed.to_bytes(4 * index, "little"))]
        for earlier, score in zip(matrix, row, strict=True):
            earlier.append(score)
        matrix.append([*row, 1.0])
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


def _vector(text: str) -> list[tuple[int, set[str]]]:
    """Weights and their fragments, of length `_UNIT` in all.

    Every word weighs the same, so that one long shared name does not make two faults one.
    """
    text = unicodedata.normalize("NFKC", text[:_COMPARED_CHARACTERS]).casefold()
    # In a script without spaces, any two neighbours may be a word.
    words = [{pair, *pair} for pair in re.findall(f"(?=([{_UNSPACED}]{{2}}))", text)]
    words += [_fragments(word) for word in re.findall(rf"[^\W{_UNSPACED}]+", text) if not _FILLER.fullmatch(word)]
    seen: set[str] = set()
    weighted = []
    for size, alike in groupby(sorted(words, key=len), key=len):
        pieces = set().union(*alike) - seen
        seen |= pieces
        weighted.append((size**-0.5, pieces))
    length = math.sqrt(sum(weight**2 * len(pieces) for weight, pieces in weighted))
    return [(int(weight / length * _UNIT), pieces) for weight, pieces in weighted]


def _fragments(word: str) -> set[str]:
    padded = f" {word} "
    return {padded[at : at + size] for size in (3, 4) for at in range(len(padded) - size + 1)}

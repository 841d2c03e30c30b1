"""Finds the feature that a server refuses, by sending the request again without it."""

import re
from collections.abc import Callable
from dataclasses import replace

from council.domain.base import Json
from council.providers.abilities import Abilities
from council.providers.failures import ApiError
from council.providers.remembered import remember
from council.providers.spec import FACTS, FEATURES, ProviderSpec

REFUSALS: Json = FACTS["refusals"]
LEAST_OUTPUT = 1024


class Learning:
    """One request's way from its first refusal to an answer. Each step gives something up, so it ends."""

    def __init__(self, spec: ProviderSpec, model: str, can: Abilities, request: Callable[[Abilities], Json]) -> None:
        self.can = can
        self.unexplained: ApiError | None = None
        """The first refusal that named no feature. If no guess helps, it is the real reason."""
        self._spec, self._model, self._request = spec, model, request
        self._facts: Json = {}
        self._last: Json = {}
        self._was_named_alone = False

    def gives_up_a_feature(self, refusal: ApiError) -> bool:
        """False when the request is not worth another try. What was billed is never repeated here."""
        said, in_use = refusal.said, self._in_use()
        if refusal.billed or not _may_concern_a_feature(refusal):
            return False
        named = [feature for feature in in_use if _has(FEATURES[feature], said)]
        if self._was_named_alone and not any(_has(FEATURES[f], said) for f in self._last if f in FEATURES):
            self._facts |= self._last  # the server's complaint ended with it
        if limit := self._lower_limit(said):
            self.can, self._last = replace(self.can, max_output=limit), {"max_output": limit}
            self._was_named_alone = True
            return True
        # The vendors' own APIs name what they refuse. Gateways often say only "bad request".
        guesses = self._spec.kind == "compatible" and (refusal.status in (400, 422) or _has(REFUSALS["vague"], said))
        if not named and guesses:
            self.unexplained = self.unexplained or refusal
        if not (suspects := named or (in_use if guesses else [])):
            return False
        self.can, self._last = self.can.without(suspects[0]), {suspects[0]: False}
        self._was_named_alone = len(named) == 1
        return True

    def succeeded(self, *, is_later_turn: bool) -> None:
        """Of several guesses only the last is proved. The next request finds the next one."""
        facts = self._facts | self._last
        if is_later_turn:  # the first turn took tools, so this one's refusal is no fact about the model
            facts.pop("tools", None)
        if facts:
            remember(self._spec, self._model, "learnt", facts)

    def _in_use(self) -> list[str]:
        """Images are not among them: a seat must not answer without what the card said it would see."""
        sent, settled = self._request(self.can), self._spec.set_features(self._model)
        return [f for f in FEATURES if f not in settled and self._request(self.can.without(f)) != sent]

    def _lower_limit(self, said: str) -> int | None:
        """As in "the valid range of max_tokens is [1, 8192]"."""
        if self._spec.max_output or not _has(REFUSALS["output_limit"], said):
            return None
        numbers = map(int, re.findall(r"(?<![\w.-])\d{4,5}(?![\w-])", said))
        return max((number for number in numbers if LEAST_OUTPUT <= number < self.can.max_output), default=None)


def _may_concern_a_feature(refusal: ApiError) -> bool:
    if _has(REFUSALS["unrelated"], refusal.said):
        return False
    if refusal.status in (404, 500, 501):  # these mostly mean something else
        return _has(REFUSALS["unsupported"], refusal.said)
    return refusal.status in (400, 415, 422)


def _has(pattern: str, said: str) -> bool:
    return bool(re.search(pattern, said, re.I))

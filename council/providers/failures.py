"""An API's error, as a message for the user and a decision on retrying."""

import json
import math
import os
import re
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, Literal

import nh3

from council.domain.base import Json
from council.providers.spec import ProviderSpec
from council.providers.wire import ProviderError

OUT_OF_MONEY = {
    "billing_error",
    "contract_spend_limit_reached",
    "credit_balance_exhausted",
    "enforced_spend_limit_reached",
    "insufficient_quota",
    "organization_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
    "project_spend_limit_exceeded",
}
# An error inside a stream comes under status 200. These are the statuses that its names stand for.
STATUS_OF = {
    "authentication_error": 401,
    "bio_policy": 400,
    "context_length_exceeded": 400,
    "cyber_policy": 400,
    "exceed_context_size_error": 400,
    "invalid_api_key": 401,
    "invalid_prompt": 400,
    "invalid_request_error": 400,
    "not_found_error": 404,
    "permission_error": 403,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "request_too_large": 413,
    "throttlingException": 429,
    "validationException": 400,
}
BAD_GENERATION = {"json_validate_failed", "tool_use_failed"}
"""Groq answers 400 when its model slips, though the request is sound and may well work next time."""
COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
WRONG_ADDRESS = re.compile(r"unexpected endpoint|<html", re.I)
"""Under status 200: LM Studio's answer to an unknown route, and a web page."""
KEY_SHAPE = re.compile(r"\bsk-[\w*.-]{8,}|(?<=Bearer )[\w.~+/-]{16,}|(?<=://)[^/@\s]+(?=@)")


class ApiError(ProviderError):
    """An error that the server sent, with its status and its own words."""

    def __init__(self, message: str, status: int, said: str, **options: Any) -> None:
        super().__init__(message, **options)
        self.status, self.said = status, said


def quoted(text: str, variables: Iterable[str], *, keep_end: bool = False) -> str:
    """Another program's words as one short sentence, without the keys that it may echo."""
    for variable in variables:
        value = os.environ.get(variable, "").strip()
        if len(value) >= 8 and not variable.endswith(("_URL", "_DIR", "_FILE", "_PROFILE")):
            text = text.replace(value, "[key]")
    text = " ".join(KEY_SHAPE.sub("[key]", COLOUR.sub("", text[-5000:] if keep_end else text[:5000])).split())
    text = "".join(filter(str.isprintable, text[-400:] if keep_end else text[:600])) or "no reason given"
    return text if text.endswith((".", "!", "?")) else f"{text}."


def api_failure(
    spec: ProviderSpec,
    model: str,
    status: int | None,
    body: object,
    headers: Mapping[str, str],
    variables: Iterable[str],
) -> ApiError:
    """`status` is None for an error that came under status 200."""
    error = _error_in(body)
    details = error.get("details")
    named = (
        details.get("error_code") if isinstance(details, dict) else None,
        *map(error.get, ("code", "status", "type")),
    )
    codes = [str(code) for code in named if code]
    shown = status or (quoted(codes[0], variables)[:-1] if codes else "under status 200")
    if status is None:
        meant = (int(code) if re.fullmatch(r"[45]\d\d", code) else STATUS_OF.get(code) for code in codes)
        status = next(filter(None, meant), 404 if WRONG_ADDRESS.search(str(error.get("message"))) else 500)
    status = status if BAD_GENERATION.isdisjoint(codes) else 503
    said = quoted(reason_in(error) or headers.get("location", ""), variables)

    retry: Literal["never", "soon", "rate_limit"] = "never"
    broke = status == 402 or not OUT_OF_MONEY.isdisjoint(codes)
    if broke:
        what, remedy = "is out of credit or at its spending limit", "Add credit or raise the limit."
    elif status == 401:
        variable = spec.api_key_env or f"`api_key_env` under [providers.{spec.name}] in config.toml"
        what, remedy = "rejected the key", "Sign in again." if spec.cloud and not spec.key else f"Set {variable}."
    elif status < 400:
        what, remedy = "redirects the call", "Set `base_url` to the address that answers."
    elif status == 407:
        what, remedy = "is behind a proxy that wants a sign-in", "Check HTTPS_PROXY, or add the host to NO_PROXY."
    elif status == 403:
        what, remedy = f"denied access to {model}", "Check the key's permissions, or choose another model."
    elif status == 404:
        what, remedy = f"does not know {model}", "Check the model's name and the provider's address."
        if spec.kind == "compatible" and "/v1" not in spec.address:
            remedy += " Most addresses end in /v1."
    elif status == 429:
        what, remedy, retry = "is limiting the rate of calls", "If it lasts, lower `max_parallel`.", "rate_limit"
    elif status in (408, 409) or status >= 500:
        what, remedy, retry = "failed", "Try again later.", "soon"
    elif "retention" in said.lower() and (other := spec.facts(model).get("on_retention_error")):
        what, remedy = f"refused to run {model}", f"Use {spec.name}:{other}."
    else:
        what, remedy = "refused the request", "Change the request, or choose another model."

    if headers.get("x-should-retry") == "false":
        retry = "never"
    elif headers.get("x-should-retry") == "true" and retry == "never" and not broke:
        retry = "soon"
    message, words = f"{spec.title} {what} ({shown}): {said} {remedy}", f"{said} {error.get('param') or ''}"
    return ApiError(message, 402 if broke else status, words, retry=retry, retry_after=_wait(headers))


def _error_in(body: object) -> Json:
    if isinstance(body, list) and body:  # Gemini
        return _error_in(body[0])
    if not isinstance(body, dict):
        return {"message": body}
    inner = body.get("error") or body.get("errors") or body.get("base_resp")
    if isinstance(inner, str):  # beside a message, it is only the status's name
        return {"message": inner} | body
    return _error_in(inner) if inner else body


def reason_in(error: object) -> str:
    """The innermost words: a gateway wraps the error of the server behind it, as an object or as JSON text."""
    if isinstance(error, str):
        with suppress(ValueError, RecursionError):
            if isinstance(wrapped := json.loads(error), dict | list):
                return reason_in(wrapped)
        return nh3.clean(error[:50_000], tags=set()) if "<html" in error[:500].lower() else error
    if isinstance(error, list):
        return "; ".join(filter(None, map(reason_in, error[:5])))
    if not isinstance(error, dict):
        return ""
    error = _error_in(error)
    words = next(filter(None, map(error.get, ("message", "Message", "detail", "msg", "status_msg"))), "")
    field = ".".join(map(str, error.get("loc") or ()))  # FastAPI's, as on vLLM and Mistral
    behind = metadata.get("raw") if isinstance(metadata := error.get("metadata"), dict) else None  # OpenRouter's
    return ": ".join(filter(None, (field, reason_in(words), reason_in(behind))))


def _wait(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        try:
            seconds = float(headers[name]) * unit
        except KeyError:
            continue
        except ValueError:
            try:
                seconds = parsedate_to_datetime(headers[name]).timestamp() - time.time()
            except ValueError:
                continue
        if math.isfinite(seconds) and seconds > 0:
            return seconds
    return None

"""What must not leave the machine: credential files by name, and keys inside other text by shape."""

import re
from collections.abc import Callable
from functools import cache

from council.domain.pack import MASK
from council.workspace.diff_names import NO_FILE, header_name
from council.workspace.passwords import Span, password_spans
from council.workspace.scanner import key_spans
from council.workspace.secret_values import is_placeholder, looks_generated

_CREDENTIAL_FILE = re.compile(
    r"""(?:^|/)(?:
        [^/]*\.env | \.env[._-][^/]* | \.envrc | \.dev\.vars | \.flaskenv
      | id_(?:rsa|dsa|ecdsa|ed25519)(?:[_-][^/.]*)? | ssh_host_\w+_key | \.ssh/.+ | \.gnupg/.+
      | [^/]*\.(?:pem|key|p8|p12|pfx|jks|keystore|ppk|kdbx|keytab|ovpn|tfvars|tfvars\.json|tfstate|kubeconfig)
      | [._]netrc | \.npmrc | \.pypirc | \.pgpass | \.my\.cnf | \.htpasswd | \.git-credentials | \.git/config
      | \.s3cfg | \.boto | \.vault-token | \.dockercfg | \.docker/config\.json | \.kube/config | kubeconfig
      | \.?credentials(?:\.(?:json|ya?ml|toml|ini|csv|xml|txt|tfrc\.json))? | application_default_credentials\.json
      | \.secrets? | \.?secrets?\.(?:json|ya?ml|toml|ini|properties|txt) | \.codex/auth\.json | gh/hosts\.yml
      | client_secret[^/]*\.json | service[-_]?account[^/]*\.json | \.(?:bash|zsh|psql|mysql)_history
    )(?:\.(?:bak|backup|old|orig|save)|~)?\Z""",
    re.X,
)
_TEMPLATE = re.compile(r"(?:\.env[^/]*[._-](?:example|sample|template|dist)|(?:example|sample|template)\.env)\Z")


def is_credential_file(path: str) -> bool:
    """Judged by name alone. A template such as `.env.example` is not one; keys in it are still masked."""
    path = path.replace("\\", "/").lower()
    return bool(_CREDENTIAL_FILE.search(path)) and not _TEMPLATE.search(path)


# The commonest keys, at any length. The scanner knows many more, but lacks some of these and wants exact lengths.
# Each shape begins with a literal, which makes the search quick. `<` follows a literal that must begin a word:
# "task-" holds no "sk-", but the "\nsk-" of a JSON string does.
_TOKENS = (
    r"sk-<(?:ant|proj|svcacct|admin|or)-[\w-]{16,}",  # Anthropic, OpenAI, OpenRouter
    r"sk-<(?=[\w-]{0,60}?[A-Z0-9]{2})[\w-]{20,}",
    r"sk-<[a-z0-9]{20,}",
    r"sk_<(?:live|test)_[A-Za-z0-9]{16,}",  # Stripe
    r"rk_<(?:live|test)_[A-Za-z0-9]{16,}",
    r"whsec_[A-Za-z0-9+/=]{24,}",
    r"gh[pousr]_[A-Za-z0-9]{20,}",
    r"github_pat_[A-Za-z0-9]{10}\w{12,}",
    r"glpat-[\w.-]{20,}",
    r"gsk_[A-Za-z0-9]{40,}",  # Groq
    r"xai-[A-Za-z0-9]{40,}",
    r"xox[abeprs]-[\w-]{15,}",  # Slack
    r"xapp-\d-[\w-]{20,}",
    r"hooks\.slack\.com/services/[\w/]{20,}",
    r"discord\.com/api/webhooks/\d{5,30}/[\w-]{30,}",
    r"A[KS]IA[A-Z0-9]{16}(?![A-Z0-9])",  # AWS
    r"AIza[\w-]{35,}",  # Google
    r"GOCSPX-[\w-]{20,}",
    r"ya29\.[\w.-]{30,}",
    r"hf_<[A-Za-z0-9]{30,}",
    r"npm_[A-Za-z0-9]{36,}",
    r"pypi-Ag[\w-]{40,}",
    r"dckr_pat_[\w-]{20,}",
    r"do[opr]_v1_[0-9a-f]{64}",
    r"shp(?:at|ca|pa|ss)_[0-9a-f]{32}",
    r"hv[sb]\.[A-Za-z0-9]{20}[\w-]{4,}",  # Vault
    r"SG\.[\w-]{22}\.[\w-]{40,}",  # SendGrid
    r"AGE-SECRET-KEY-1\w{50,}",
    r"eyJ(?<![\w-]{3}eyJ)[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{10,}",  # a signed JSON web token
    r"LS0tLS1CRUdJTi[A-Za-z0-9+/=]{100,}",  # a PEM block, in base64 once more
)
_WORD_AS_W = bytes.maketrans(b"abcdefghijklmnopqrstuvwxyz0123456789_+/-", b"w" * 40)
_URL_PASSWORD = re.compile(r"(://[^\s/:\"'<>\[]{0,128}+:)([^\s/\"'<>`]{1,256})(?=@[\w\[$({%])")
_AUTHORIZATION = re.compile(r"(B(?:earer|asic) )([\w.~+/-]{16,}+=*+)", re.A)
_SAVED_DIFF = re.compile(r"\.(?:patch|diff|rej|eml|mbox|txt|log|out|md)\Z", re.I)
_BUILD_FILE = re.compile(r"(?:CMakeLists|requirements[^/]*(?:/[^/]*)?|constraints[^/]*)\.txt\Z", re.I)
_KEY_MARKER = re.compile(r"(-{4,5} ?(?:BEGIN|END) [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5})")
_KEY_HEADER = re.compile(r"\W*+(?:\Z|(?:Proc-Type|DEK-Info|Version|Comment): )")
_BASE64 = re.compile(r"[A-Za-z0-9/][A-Za-z0-9+/]*+=*+")
# A hunk may show the middle of a key and neither marker. Git also copies such a line into the hunk's header.
_KEY_LINE_IN_DIFF = re.compile(r"^((?:@@.{1,60}?@@|[ +-])[ \t]*+)([A-Za-z0-9+/]{64}|[A-Za-z0-9+/]{70})(?=\r?$)", re.M)


def mask(text: str) -> str:
    """The text with `MASK` in place of each secret. Lines keep their numbers, and a diff's lines their signs."""
    # Where secrets run together, masking one can bring the next to light. The bound keeps the time linear.
    for _ in range(8):
        before, text = text, _mask_once(text)
        if text == before:
            break
    return text


def mask_file(path: str, text: str, *, marks: int = 0) -> str:
    """As `mask`, and a saved diff loses its credential files. Source is spared that, or code could hide in one."""
    may_be_a_diff = _SAVED_DIFF.search(path) and not _BUILD_FILE.search(path)
    return mask(mask_withheld_hunks(text, marks) if may_be_a_diff else text)


def mask_withheld_hunks(text: str, marks: int = 0, withholds: Callable[[str], object] = is_credential_file) -> str:
    """Masks what a diff in the text shows of withheld files. `marks`: the columns of a diff that holds that text."""
    if "+++ " not in text:
        return text
    lines, is_withheld, margin = text.split("\n"), False, 0
    rows = [line[marks:] for line in lines]
    for at, line in enumerate(lines):
        bare = rows[at].lstrip()
        indent = len(rows[at]) - len(bare)
        # An unchanged line of the withheld file may look like a header or a fence, but it stands further in.
        may_end_it = not is_withheld or indent <= margin
        if may_end_it and bare.startswith(("--- ", "+++ ")) and (not is_withheld or _is_header(rows, at)):
            name = header_name(bare)
            paths = () if name == NO_FILE else (name, name.partition("/")[2] or name)  # without git's `a/`
            is_withheld, margin = any(map(withholds, paths)) or (is_withheld and bare[0] == "+"), indent
        elif (may_end_it and bare.startswith(("```", "~~~", "diff "))) or rows[at].startswith(("From ", "commit ")):
            is_withheld = False
        elif at and not rows[at - 1].strip() and rows[at][:1] not in " \t+-@\\":
            is_withheld = False  # the prose after a diff
        elif is_withheld and bare and not (marks and line.startswith(("@@", "\\"))):
            lines[at] = line[:marks] + MASK
    return "\n".join(lines)


def _is_header(rows: list[str], at: int) -> bool:
    """They come in pairs, unlike a removed line that begins with `-- `."""
    first = at - rows[at].lstrip().startswith("+")
    return [row.lstrip()[:4] for row in rows[first : first + 2]] == ["--- ", "+++ "]


def _mask_once(text: str) -> str:
    if "PRIVATE KEY" in text:
        text = _mask_key_blocks(text)
    if "@@ -" in text:
        text = _KEY_LINE_IN_DIFF.sub(lambda found: _masked_if(_is_base64(found[2]), found), text)
    text = _URL_PASSWORD.sub(lambda found: _masked_if(not is_placeholder(found[2]), found), text)
    text = _AUTHORIZATION.sub(lambda found: _masked_if(looks_generated(found[2]), found), text)
    folded = text.encode("ascii", "replace").lower()
    lines = _lines_with_long_words(folded)
    shaped = [found.span() for start, end in lines for found in _tokens().finditer(text, start, end)]
    # One kind at a time, the surest first: `mask` comes round again for the rest.
    return _without_spans(text, shaped or list(password_spans(text, folded)) or list(key_spans(text, lines)))


def _lines_with_long_words(folded: bytes) -> list[Span]:
    """The few lines that could hold a key. The patterns are too slow to run over a whole repository."""
    words, lines, end = folded.translate(_WORD_AS_W), [], 0
    while (at := words.find(b"w" * 20, end)) >= 0:
        end = words.find(b"\n", at) + 1 or len(words)
        lines.append((words.rfind(b"\n", 0, at) + 1, end))
    return lines


def _without_spans(text: str, spans: list[Span]) -> str:
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join([*pieces, text[done:]])


@cache
def _tokens() -> re.Pattern[str]:
    shapes = [re.sub(r"^([\w-]+)<", r"\1(?<!(?<!\\\\)[a-z]\1)", shape) for shape in _TOKENS]
    return re.compile("|".join(shapes), re.A)


def _masked_if(is_secret: bool, found: re.Match[str]) -> str:
    return found[1] + MASK if is_secret else found[0]


def _is_base64(value: str) -> bool:
    """As opposed to a hash, which has one case."""
    return looks_generated(value) and not value.islower() and not value.isupper()


def _mask_key_blocks(text: str) -> str:
    parts = _KEY_MARKER.split(text)
    for at in range(1, len(parts), 2):
        beside, step = (at + 1, 1) if "BEGIN" in parts[at] else (at - 1, -1)
        if step == 1 or at == 1 or "BEGIN" not in parts[at - 2]:
            lines = re.split(r"(\n|\\{1,2}[rn])", parts[beside])[::step]
            parts[beside] = "".join(_masked_body(lines)[::step])
    return "".join(parts)


def _masked_body(pieces: list[str]) -> list[str]:
    """Lines and their ends, leading away from a marker. Stops where the key does: code may name a marker alone."""
    in_key = False
    for at in range(0, len(pieces), 2):
        line = pieces[at]
        if _KEY_HEADER.match(line):
            continue
        runs = _BASE64.findall(line)
        is_alone = sum(len(run) > 2 for run in runs) == 1 and "_" not in line
        secret = {run for run in runs if _is_key_material(run, is_alone=is_alone, in_key=in_key)}
        if secret:
            in_key = True
            pieces[at] = _without(secret, line)
        elif not is_alone and MASK not in line:
            break
    return pieces


def _is_key_material(run: str, *, is_alone: bool, in_key: bool) -> bool:
    """A key's last line is short, and may stand in code of any kind."""
    if len(run) >= 40 or (is_alone and len(run) > 2 and (in_key or len(run) >= 16 or run.startswith("MI"))):
        return True
    return len(run) % 4 == 0 and bool(re.search(r"[\d+/]|[A-Z].*=", run))


def _without(runs: set[str], line: str) -> str:
    return _BASE64.sub(lambda run: MASK if run[0] in runs else run[0], line)

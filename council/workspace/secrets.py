"""What must not leave the machine: credential files by name, and keys inside other text by shape."""

import re
from functools import cache

MASK = "[masked secret]"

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


# Each shape begins with a literal, which lets the search skip through text that has no key.
_TOKENS = (
    r"sk-(?:ant|proj|svcacct|admin|or)-[\w-]{16,}",  # Anthropic, OpenAI, OpenRouter
    r"sk-[\w-]{20,}",
    r"[sr]k_(?:live|test)_\w{16,}",  # Stripe
    r"whsec_[\w+/=]{24,}",
    r"gh[pousr]_\w{30,}",
    r"github_pat_\w{30,}",
    r"glpat-[\w.-]{20,}",
    r"gsk_\w{40,}",  # Groq
    r"xai-\w{40,}",
    r"xox[abeprs]-[\w-]{10,}",  # Slack
    r"xapp-\d-[\w-]{20,}",
    r"A[KS]IA[A-Z0-9]{16}\b",  # AWS
    r"AIza[\w-]{35,}",  # Google
    r"GOCSPX-[\w-]{20,}",
    r"ya29\.[\w.-]{30,}",
    r"hf_[A-Za-z0-9]{30,}",
    r"npm_[A-Za-z0-9]{36,}",
    r"pypi-AgE[\w-]{40,}",
    r"dckr_pat_[\w-]{20,}",
    r"do[opr]_v1_[0-9a-f]{64}",
    r"shp(?:at|ca|pa|ss)_[0-9a-f]{32}",
    r"hv[sb]\.[\w-]{24,}",  # Vault
    r"SG\.[\w-]{16,32}\.[\w-]{32,}",  # SendGrid
    r"AGE-SECRET-KEY-1\w{50,}",
    r"eyJ[\w-]{8,2000}+\.eyJ[\w-]{8,}+\.[\w-]{10,}",  # a signed JSON web token
    r"LS0tLS1CRUdJTi[A-Za-z0-9+/=]{100,}",  # a PEM block, in base64 once more
)
_KEY_BEGINS = r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----|---- BEGIN SSH2 [A-Z ]{0,20}PRIVATE KEY ----"
_KEY_ENDS = r"-----END [A-Z0-9 ]{0,30}PRIVATE KEY|---- END SSH2 [A-Z ]{0,20}PRIVATE KEY"


def mask(text: str) -> str:
    """The text with `MASK` in place of each secret. Lines keep their numbers, and a diff's lines their signs."""
    if "PRIVATE KEY" in text:
        text = _mask_key_blocks(text)
    text = _tokens().sub(_masked_token, text)
    return text


@cache
def _tokens() -> re.Pattern[str]:
    return re.compile(rf"(?<![A-Za-z0-9])(?:{'|'.join(_TOKENS)})", re.A)


def _masked_token(found: re.Match[str]) -> str:
    return MASK


def _mask_key_blocks(text: str) -> str:
    lines, inside = text.split("\n"), False
    for number, line in enumerate(lines):
        inside = inside or bool(re.search(_KEY_BEGINS, line))
        if inside:
            lines[number] = re.sub(r"[A-Za-z0-9/][A-Za-z0-9+/]{15,}=*", MASK, line)
        inside = inside and not re.search(_KEY_ENDS, line)
    return "\n".join(lines)

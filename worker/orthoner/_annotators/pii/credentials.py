"""Passwords, keys and users' names."""

import re
from collections.abc import Iterator

from orthoner._annotators.pii.cues import UNSPACED_RUN, folded, words
from orthoner._annotators.pii.scan_text import ScanText, Span
from orthoner._annotators.pii.stated_values import value_after
from orthoner._text.words import word_set

# These three are for RE2. The first is the one form that is made of lines.
PRIVATE_KEY = (
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----"
    r"(?:(?:[^\x00-]|-[^\x00-])*-----END [A-Z ]*-----|(?:\s+[\w+/=]{16,})*)"
)
_KEY_PREFIXES = (
    r"gh[opsur]_|github_pat_|glpat-|xox[abeprs]-|xapp-|npm_|pypi-|hf_|dop_v1_|shp[a-z]{2}_|whsec_"
    r"|AIza|ya29\.|GOCSPX-|SG\.|hvs\.|dapi|gsk_|sq0[a-z]{3}-|lin_api_|ATATT|dckr_pat_|[sr]k[-_]"
)
KEY = "|".join(
    (
        rf"(?i)\b(?:{_KEY_PREFIXES})[\w.+/=-]{{15,}}[\w=]",
        r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",  # AWS
        r"\beyJ[\w.-]{20,}[\w-]",  # a JSON web token
        r"\b\d{8,10}:AA[\w-]{32,}",  # Telegram
        r"\bhooks\.slack\.com/services/[\w/]{20,}",
        r"\$(?:2[aby]|argon2id?|[156])\$[\w$./+=,]{20,}",  # a password's hash
    )
)
_PLACES_OF_LOGINS = (
    r"linkedin\.com/(?:in|pub)/|xing\.com/profile/|reddit\.com/user/|youtube\.com/(?:user|c)/",
    r"\b(?:facebook|fb|instagram|twitter|x|vk|pinterest|soundcloud|venmo|github|gitlab)\.com/",
    r"\b(?:t\.me|paypal\.me|twitch\.tv|linktr\.ee|bsky\.app/profile)/",
    r"(?:^|[^\w/]|file://)(?:/export|/usr|/var|/mnt/c)?/(?:home|(?-i:Users))/",
    r"[a-z]:[\\/]+(?:Users|Documents and Settings)[\\/]+",
    r"(?-i:/u/|(?:^|[(\[]|[^\d\s] )u/|/~)",
)
_LETTER = r"\w\x{C0}-\x{52F}"
LOGIN_IN_PLACE = (
    rf"(?i:{'|'.join(_PLACES_OF_LOGINS)})([{_LETTER}][{_LETTER}.-]*[{_LETTER}])(?P<more>/\w)?"
)
_NO_PROFILES = word_set(
    "home about help login share sharer search settings explore groups pages events watch intent"
    " hashtag p reel i user users username public shared default runner app index.html profile.php"
)

IN_URL = re.compile(r"://(?P<value>[^\s:/@\0]{0,64}:[^\s/\0]{1,128}|[\w-]{20,128})@(?=[\w\[])")
# As in `curl -u anna:secret`, but not `docker run -u 1000:1000`.
IN_COMMAND = re.compile(
    r"""-(?<=[ -]-)(?:u|user)[ =]['"]?(?P<value>[^\s:\0]{1,64}:(?!\d+\b)[^\s'"\0]{3,128})"""
)
HANDLE = re.compile(r"@(?<![A-Za-z\d_@/]@)(?P<name>\w[\w.-]{0,38}(?<![.-]))(?![\w(/@]|[.-]\w)")
# What code and style sheets write after the sign, and what calls a whole channel.
_NO_HANDLES = word_set(
    """
    override param params return returns throws deprecated author see since test property
    staticmethod classmethod dataclass media import charset keyframes font-face type types id
    context autowired component service bean inject entity nullable echo timestamp version latest
    pytest app router functools mock click all here channel everyone team
    """
)
_LOGIN = r"([a-z_][\w.-]*\w)"
# For RE2: the logs of sshd, sudo and web servers, the output of `id`, and a shell's prompt.
LOGIN_IN_LOG = "|".join(
    (
        r"(?:(?:password|publickey) for|(?:[Ii]nvalid|for) user) "
        rf"{_LOGIN} (?:from|by)\b",
        rf"sudo(?:\[\d+\])?: +{_LOGIN} :",
        rf" - {_LOGIN} \[\d\d/",
        rf"\buid=\d+\({_LOGIN}\)",
        rf"\b{_LOGIN}@[\w.-]+(?::[~/]| ~)",
    )
)

# Where a plain word is a login: `user=anna`, `user 'anna'` and a form's line, but not a chat's.
_SETS_USER = re.compile(
    r"""=| ['"]|":|(?:(?<=[A-Z]...)|(?<=[A-Z].{6})|(?<=[A-Z].{7})): ?"""
    r"[a-z]{4,32}(?=[\n\0]|$| \w+:)"
)
_EMAIL = re.compile(r"<?[\w.+-]{1,64}@[\w.-]{1,64}\.[a-z]{2,12}>?")

# These two are matched at the end of a cue.
REST_OF_LINE = re.compile(r"(?![(,]|\.\w)[^\0\n]{2}")
PASSCODE = re.compile(r"[^\d\0]{0,32}(?P<value>\d{3}[ -]\d{3}|\d{3,8})(?![\w/]|[.,:-]\d)")


def key(scan: ScanText, match: re.Match[str]) -> Iterator[Span]:
    """Not a word with the same start, such as `sk-learn-compatible-estimator`."""
    longest = max(re.split("[-_./]", match[0]), key=len)
    if len(longest) >= (20 if longest.isalpha() else 10):
        yield match.span()


def password(scan: ScanText, match: re.Match[str]) -> Iterator[Span]:
    for start, end in value_after(scan.text, match.start(), takes_words=True, shortest=3):
        if not _EMAIL.fullmatch(scan.text, start, end):  # as in "send the password to ..."
            yield start, end


def token(scan: ScanText, match: re.Match[str]) -> Iterator[Span]:
    for start, end in value_after(scan.text, match.start(), takes_words=False, shortest=6):
        if end - start >= 12 or not scan.text[start:end].replace(".", "").isdigit():
            yield start, end


def passcode(scan: ScanText, match: re.Match[str]) -> Iterator[Span]:
    link = scan.before(match.start("value"), {"passcode"})
    is_near = link.has({"passcode"}, 0 if len(match["value"]) < 6 else 3)
    is_stated = link.has({"passcode"}, 3) and match[0].endswith(f"is {match['value']}")
    if (is_near or is_stated) and not scan.is_measured(match.end()):
        yield match.span("value")


def login(scan: ScanText, match: re.Match[str]) -> Iterator[Span]:
    for start, end in value_after(scan.text, match.start(), takes_words=True, shortest=3):
        if _is_login(name := scan.text[start:end].partition(",")[0]):
            yield start, start + len(name)


def user(scan: ScanText, match: re.Match[str]) -> Iterator[Span]:
    is_set = bool(_SETS_USER.match(scan.text, match.start()))
    for start, end in value_after(scan.text, match.start(), takes_words=is_set, shortest=3):
        written = scan.text[start:end]
        is_next = scan.before(start, {"user"}).has({"user"}, 0)
        if is_next and _is_login(written) and any(map(str.isalpha, written)):
            yield start, end


def handle(scan: ScanText, match: re.Match[str]) -> Iterator[Span]:
    name = match["name"]
    if unspaced := UNSPACED_RUN.search(name):  # The sentence goes on without a space.
        name = name[: unspaced.start() or 8]
    is_word = any(map(str.isalpha, name)) and not re.fullmatch(r"\d[\d.]*[a-zA-Z]{1,2}", name)
    if len(name) > 1 and is_word and name.lower().partition(".")[0] not in _NO_HANDLES:
        yield match.start(), match.start("name") + len(name)


def login_in_place(scan: ScanText, match: re.Match[str]) -> Iterator[Span]:
    """In a home folder's path or a profile's URL. A repository's owner is mostly no person."""
    is_repository = match[0].lower().startswith("git") and match["more"]
    if not is_repository and match[1].lower() not in _NO_PROFILES:
        yield from login_in_log(scan, match)


def login_in_log(scan: ScanText, match: re.Match[str]) -> Iterator[Span]:
    group = next(at for at, name in enumerate(match.groups(), 1) if name)
    if _is_login(match[group]):
        yield match.span(group)


def _is_login(value: str) -> bool:
    is_name = re.fullmatch(r"@?\w[\w.\\+#$-]{1,63}", value)
    return bool(is_name) and folded(value) not in words("states") | words("shared_logins")

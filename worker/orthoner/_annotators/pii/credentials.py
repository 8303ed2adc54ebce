"""Passwords, keys and users' names."""

import re
from collections.abc import Iterator

from orthoner._annotators.pii.cues import UNSPACED, UNSPACED_RUN, folded, words
from orthoner._annotators.pii.dates import NUMERIC_DATE
from orthoner._annotators.pii.scan_text import ScanText, Span
from orthoner._text.words import word_set

# These three are for RE2. The first is the one form that is made of lines.
PRIVATE_KEY = (
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----"
    r"(?:(?:[^\x00-]|-[^\x00-])*-----END [A-Z ]*-----|(?:\s+[\w+/=]{16,})*)"
)
KEY = r"""\b(?:
    (?:AKIA|ASIA|AGPA|AIDA|AROA)[A-Z0-9]{16}\b
  | (?:gh[opsur]_|github_pat_|glpat-|xox[abeprs]-|xapp-|npm_|pypi-|hf_|dop_v1_|shp[a-z]{2}_|whsec_
      |AIza|ya29\.|GOCSPX-|SG\.|hvs\.|dapi|gsk_|sq0[a-z]{3}-|key-|lin_api_|ATATT|dckr_pat_
      |[sr]k[-_]|pk_(?:live|test)_)[\w.+/=-]{15,}[\w=]
  | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*
  | \d{8,10}:AA[\w-]{32,}
  | hooks\.slack\.com/services/[\w/]{20,}
) | \$(?:2[aby]|argon2id?|[156])\$[\w$./+=,]{20,}""".replace(" ", "").replace("\n", "")
LOGIN_IN_PLACE = r"""(?i:
    (?:linkedin\.com/(?:in|pub)|xing\.com/profile|reddit\.com/user|youtube\.com/(?:user|c)
      |\b(?:(?:facebook|fb|instagram|twitter|x|vk|pinterest|soundcloud|venmo)\.com|t\.me|paypal\.me
           |twitch\.tv|linktr\.ee|bsky\.app/profile))/
  | git(?:hub|lab)\.com/
  | (?:^|[^\w/])(?:(?:file://)?(?:/export|/usr|/var|/mnt/c)?/(?:home|(?-i:Users))|/?u)/
  | [a-z]:[\\/]+(?:Users|Documents[ ]and[ ]Settings)[\\/]+ | /u/ | /~
)(?P<value>[\pL\d_][\pL\d_.-]*[\pL\d_])(?P<more>/\w)?""".replace("[ ]", r"\s")
LOGIN_IN_PLACE = re.sub(r"\s", "", LOGIN_IN_PLACE)
_NO_PROFILES = word_set(
    "home about help login share sharer search settings explore groups pages events watch intent"
    " hashtag p reel i user users username public shared default runner app index.html profile.php"
)

IN_URL = re.compile(r"://(?P<value>[^\s:/@\0]{0,64}:[^\s/\0]{1,128}|[\w-]{20,128})@(?=[\w\[])")
HANDLE = re.compile(r"@(?<![A-Za-z\d_@/]@)(?P<name>\w[\w.-]{0,38}(?<![.-]))(?![\w(/@]|[.-]\w)")
# What code and style sheets write after the sign, and what calls a whole channel.
_NO_HANDLES = word_set(
    """
    override param params return returns throws deprecated author see since test property
    staticmethod classmethod dataclass media import charset keyframes font-face type types id context
    autowired component service bean inject entity nullable echo timestamp version latest
    all here channel everyone team
    """
)
# sshd's "for anna from", and the prompt of a shell.
LOGIN_IN_LOG = (
    r"(?:(?:password|publickey) for (?:invalid user )?|[Ii]nvalid user |for user )"
    r"(?P<value>[a-z_][\w.-]*\w) (?:from|by)\b"
)
LOGIN_IN_PROMPT = r"\b(?P<value>[a-z_][\w.-]*\w)@[\w.-]+(?::[~/]| ~)"

# These two are matched at the end of a cue.
REST_OF_LINE = re.compile(r"[^\0\n]{2}")
PASSCODE = re.compile(r"[^\d\0]{0,32}(?P<value>\d{3}[ -]\d{3}|\d{3,8})(?![\w/]|[.,:-]\d)")

_TOKEN = re.compile(
    r"""(?P<lead>["'»”*]{0,2}[ \t]{0,9}(?P<sign>=>|:=|[:=|>]|-(?= ))?\*{0,2}(?<!\w\*)[ \t]{0,9})"""
    r"""(?:["'`“„«‘「](?P<quoted>[^\0\n"`”“»」]{1,200}?)["'`”“»’」](?!\w)"""
    rf"|(?P<bare>[{UNSPACED}]{{1,12}}|[^\s\0。、{UNSPACED}]{{1,4000}}))"
)
_VALUE_END = re.compile(r"""[&;,]\w+=|</|["'][,;})\]]|[.,;:)\]}"'?]*$""")
_PLACEHOLDER = re.compile(
    rf"[\W_xX]*$|\$\{{|\$[A-Z_]+$|\{{\{{|%\(?\w*\)?s$|<.*>$|\[[A-Z_ ]+\]?$|\w+://|[~.]?/\w+/"
    rf"|[A-Za-z_.]{{2,}}[(\[]|(?:self|this|process|os|args|config|settings|request|req)\.\w"
    rf"|(?:{NUMERIC_DATE})(?:T|$)|\d\d?:\d\d|\d{{1,2}}[a-z]{{0,2}}$|\d+[-+.]\d{{0,2}}$"
)
_PLAIN_WORD = re.compile(r"[^\W\d_]+(?:['’/-][^\W\d_]+)*")
# Participles and adjectives, as in "my password is expired".
_STATE = re.compile(
    r"..(?:ed|ing|ly|able|ible|[ai]d[oa]|ée|at[ao]|iert|ny|ne|ый|ен|ан)$|^ge.{4,}[nt]$"
)
_CLAUSE_END = re.compile(r"[.,;!)]| *(?:[\n\0]|$)| (?:and|but|und|et|y|e) ")
_MOST_WORDS = 7  # between a cue and its value


def key(scan: ScanText, match: re.Match[str]) -> Iterator[Span]:
    """Not a word with the same start, such as `sk-learn-compatible-estimator`."""
    longest = max(re.split("[-_./]", match[0]), key=len)
    if len(longest) >= 10 and not (longest.isalpha() and longest.islower() and len(longest) < 20):
        yield match.span()


def password(scan: ScanText, match: re.Match[str]) -> Iterator[Span]:
    yield from _value_after(scan.text, match.start(), takes_words=True, shortest=3)


def token(scan: ScanText, match: re.Match[str]) -> Iterator[Span]:
    for start, end in _value_after(scan.text, match.start(), takes_words=False, shortest=6):
        if end - start >= 12 or not scan.text[start:end].replace(".", "").isdigit():
            yield start, end


def passcode(scan: ScanText, match: re.Match[str]) -> Iterator[Span]:
    link = scan.before(match.start("value"), {"passcode"})
    is_near = link.has({"passcode"}, 0 if len(match["value"]) < 6 else 3)
    is_stated = link.has({"passcode"}, 3) and match[0].endswith(f"is {match['value']}")
    if (is_near or is_stated) and not scan.is_measured(match.end()):
        yield match.span("value")


def login(scan: ScanText, match: re.Match[str]) -> Iterator[Span]:
    for start, end in _value_after(scan.text, match.start(), takes_words=True, shortest=3):
        if _is_login(scan.text[start:end]):
            yield start, end


def user(scan: ScanText, match: re.Match[str]) -> Iterator[Span]:
    """A plain word counts only as in `user=anna` or `user 'anna'`."""
    is_set = scan.text.startswith(("=", " '", ' "', '":'), match.start())
    for start, end in _value_after(scan.text, match.start(), takes_words=is_set, shortest=3):
        written = scan.text[start:end]
        is_next = scan.before(start, {"user"}).has({"user"}, 0)
        if is_next and _is_login(written) and any(map(str.isalpha, written)):
            yield start, end


def handle(scan: ScanText, match: re.Match[str]) -> Iterator[Span]:
    name = match["name"]
    if unspaced := UNSPACED_RUN.search(name):  # The sentence goes on without a space.
        name = name[: unspaced.start() or 8]
    is_word = any(map(str.isalpha, name)) and not re.fullmatch(r"\d[\d.]*[a-zA-Z]{1,2}", name)
    if len(name) > 1 and is_word and name.lower() not in _NO_HANDLES:
        yield match.start(), match.start("name") + len(name)


def login_in_place(scan: ScanText, match: re.Match[str]) -> Iterator[Span]:
    """In a home folder's path or a profile's URL. A repository's owner is mostly no person."""
    is_repository = match[0].lower().startswith("git") and match["more"]
    if not is_repository and match["value"].lower() not in _NO_PROFILES:
        yield from login_in_log(scan, match)


def login_in_log(scan: ScanText, match: re.Match[str]) -> Iterator[Span]:
    if _is_login(match[1]):
        yield match.span(1)


def is_placeholder(value: str) -> bool:
    """Whether it only stands where a secret or a login would: stars, a variable, "none"."""
    return bool(_PLACEHOLDER.match(value)) or folded(value) in words("states")


def _is_login(value: str) -> bool:
    is_name = re.fullmatch(r"@?\w[\w.\\+#$-]{1,63}", value)
    return bool(is_name) and folded(value) not in words("states")


def _value_after(text: str, at: int, takes_words: bool, shortest: int) -> Iterator[Span]:
    """The value that a sign, "is" or a quote ties to the cue that ends at `at`.

    A value that is no plain word needs no such tie. With `takes_words`, a plain word will do
    where the tie is direct.
    """
    others, is_stated = 0, False
    for _ in range(_MOST_WORDS):
        if not (found := _TOKEN.match(text, at)):
            return
        start, at = found.span("quoted" if found["quoted"] else "bare")
        tail = None if found["quoted"] else _VALUE_END.search(found["bare"], 1)
        end = start + tail.start() if tail else at
        value, word = text[start:end], folded(text[start:end])
        is_set = bool(found["sign"] or found["quoted"])
        if UNSPACED_RUN.match(value) and not is_set:
            is_stated, others = True, others + len(value) // 5
        elif not is_set and (word in words("copula") or word == "'s"):
            is_stated = True
        elif not is_set and (word in words("filler") or not found["lead"] or len(value) < 2):
            if not found["lead"] and is_stated and len(value) >= shortest:
                yield start, end  # straight after Chinese for "is"
                return
        elif (
            len(value) >= shortest
            and not is_placeholder(value)
            and (is_set or is_stated or not others)
        ):
            if not _PLAIN_WORD.fullmatch(value) or _has_inner_capital(value):
                yield start, end
                return
            is_last = is_stated and _CLAUSE_END.match(text, end) and not _STATE.search(word)
            is_meant = found["quoted"] or ((is_set or is_last) and word not in words("stop"))
            if takes_words and is_meant and (not others or (is_last and others < 3)):
                yield start, end
                return
            others, is_stated = others + 1, False
        else:
            others, is_stated = others + 1, False
        if is_set or text[end:at].startswith((".", "?", ";", "&")):
            return
        at = end if text[end:at] == ":" else at


def _has_inner_capital(word: str) -> bool:
    """Two or more, as "iPhone" has one."""
    return sum(map(str.isupper, word[1:])) > 1 and not word.isupper() and "-" not in word

"""Tags of any usual scheme (IO, IOB1, IOB2, BIOES, BILOU) to spans, as conlleval reads them."""

import re
from collections.abc import Sequence

from orthoner._corpora.sentence import Span

PREFIXED_TAG = re.compile(r"O|[BIESLU][-_]\S+")
BARE_TAG = re.compile(r"(?![BIESLU][-_])[^\W\d_]\w+|O")


def spans_of_tags(tags: Sequence[str]) -> list[Span]:
    spans: list[Span] = []
    is_open = False
    for index, tag in enumerate(tags):
        if tag == "O":
            is_open = False
            continue
        prefix, label = (tag[0], tag[2:]) if PREFIXED_TAG.fullmatch(tag) else ("I", tag)
        if is_open and prefix in "IEL" and spans[-1].label == label:
            spans[-1] = spans[-1]._replace(end=index + 1)
        else:
            spans.append(Span(index, index + 1, label))
        is_open = prefix in "BI"
    return spans

"""Gives short forms, inflected forms and acronyms the link of their full name in the document."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from orthoner._annotators.linking.mentions import Mention, could_spell, is_same, is_short_for
from orthoner._annotators.linking.spelling import bases_in_name, stable_part

# These keep the time linear. Past them, a name joins only its repeats.
_MOST_NAMESAKES, _MOST_WORDS = 16, 12


def join(mentions: Sequence[Mention], glosses: Mapping[Mention, Mention], lang: str) -> None:
    """`glosses` pairs neighbours, of which one is in brackets."""
    heads = _heads(_alike(mentions, lang), lang)
    if acronyms := {each: each.acronym for each in mentions if each.acronym}:
        heads = {each: heads.get(each, each) for each in mentions}
        _join_acronyms(heads, acronyms, glosses)
    groups: dict[Mention, list[Mention]] = {}
    for mention, head in heads.items():
        if head is not mention:
            groups.setdefault(head, [head]).append(mention)
    for members in groups.values():
        _share_link(members, lang)


def _share_link(members: Sequence[Mention], lang: str) -> None:
    """The first is the fullest."""
    head = members[0]
    known = [each.link for each in members if each.link and _speaks_for(each, head, lang)]
    # If the lists know two of them as different things, neither speaks for the rest.
    is_agreed = known and all(link == known[0] for link in known)
    shared = known[0] if is_agreed else head.link or {"name": head.text}
    for each in members:
        is_overruled = each.label == "PER" and len(each.words) == 1 < len(head.words)
        if not each.link or is_overruled:
            each.link = shared
        each.is_settled |= "id" in each.link or not head.acronym


def _speaks_for(known: Mention, head: Mention, lang: str) -> bool:
    """A listed "Trump" says nothing of "Ivanka Trump", nor "Siemens" of "Siemens Energy"."""
    if len(known.words) >= len(head.words) or known.acronym:
        return True
    if head.label != "PER" or not known.link:
        return False
    listed = Mention(str(known.link["name"]), "PER", known.order, None)
    return len(listed.words) > 1 and (
        is_short_for(listed, head, lang) or is_short_for(head, listed, lang)
    )


def _alike(mentions: Sequence[Mention], lang: str) -> list[Mention]:
    """Leaves out the many that share nothing with any other."""
    firsts: dict[tuple[object, ...], Mention] = {}
    alike = {}
    for mention in mentions:
        label, words = mention.label, mention.words
        if lang != "en":
            parts: Iterable[object] = map(stable_part, words)
        else:  # It has no endings, and only these two have short forms.
            parts = words if label in ("PER", "ORG") else [words]
        for part in parts:
            if (first := firsts.setdefault((label, part), mention)) is not mention:
                alike[first] = alike[mention] = True
    return list(alike)


def _heads(mentions: Sequence[Mention], lang: str) -> dict[Mention, Mention]:
    """The fullest form of each. One that fits two names, as a surname may, is its own."""
    heads: dict[Mention, Mention] = {}
    by_word: dict[tuple[str, str], list[Mention]] = defaultdict(list)
    by_words: dict[tuple[str, ...], Mention] = {}
    for mention in sorted(mentions, key=_fullest_first):
        whole = (mention.label, *mention.words)
        if whole in by_words:
            heads[mention] = heads[by_words[whole]]
            continue
        heads[mention] = by_words[whole] = mention
        if not 0 < len(mention.words) <= _MOST_WORDS:
            continue
        bases = _bases(mention, lang)
        longest = bases[mention.words.index(max(mention.words, key=len))]
        lists = [by_word[mention.label, base] for base in longest]
        if 0 < max(map(len, lists)) <= _MOST_NAMESAKES:
            near = {other for each in lists for other in each}
            found = {heads[other] for other in near if is_same(mention, other, lang)} or {
                heads[other] for other in near if is_short_for(mention, other, lang)
            }
            heads[mention] = found.pop() if len(found) == 1 else mention
        for base in {base for own in bases for base in own}:
            by_word[mention.label, base].append(mention)
    return heads


def _bases(mention: Mention, lang: str) -> list[tuple[str, ...]]:
    """For each word, what a name that it joins must have too."""
    if mention.is_unspaced:
        return [(word[0], word) for word in mention.words]
    if lang == "en":
        return [(word,) for word in mention.words]
    return list(bases_in_name(mention.words, lang))


def _fullest_first(mention: Mention) -> tuple[object, ...]:
    """Of as many words: spelled out, then without an ending, then with `Inc`, then not shouted."""
    sizes, text = list(map(len, mention.words)), mention.text
    is_unspaced = mention.is_unspaced
    letters = -sum(sizes) if is_unspaced else sum(sizes)
    return (
        -len(sizes),
        sizes.count(1),
        letters,
        -text.count(" "),
        -len(text) * is_unspaced,
        not text.istitle(),
        len(text),
        text,
    )


def _join_acronyms(
    heads: dict[Mention, Mention],
    acronyms: Mapping[Mention, str],
    glosses: Mapping[Mention, Mention],
) -> None:
    firsts = {letters[0] for letters in acronyms.values()}
    by_initials = defaultdict(list)
    for full in heads:
        if full.words[1:] and full.words[0][0] in firsts and full not in acronyms:
            for initials in full.initials():
                by_initials[initials, full.label == "PER"].append(full)
    moved = {}
    for short, letters in acronyms.items():
        fulls: Iterable[Mention] = by_initials[letters, short.label == "PER"][:_MOST_NAMESAKES]
        gloss = glosses.get(short)
        if gloss and gloss not in acronyms and could_spell(letters, gloss):
            fulls = [gloss]
        elif short.link:  # US is the country, even beside "Upper Silesia".
            fulls = [full for full in fulls if full.label == short.label != "LOC"]
        if len(found := {heads[full] for full in fulls}) == 1 and heads[short].words == short.words:
            moved[heads[short]] = found.pop()
    heads.update({mention: moved[head] for mention, head in heads.items() if head in moved})

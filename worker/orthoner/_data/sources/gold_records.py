"""Tokens and tags as the records that `publish` sends: a text, with its gold spans and tokens."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from orthoner._data.corpora.json_spans import has_spans
from orthoner._data.corpora.labelled import JoinedText, Sentence
from orthoner._data.corpora.tags import Scheme, strict_spans
from orthoner._data.corpora.token_lists import placed_in, token_lists
from orthoner._language.codes import primary_subtag
from orthoner._messages.documents import Decoder


def corpus_record(sentence: Sentence, decoder: Decoder, scheme: Scheme) -> dict[str, Any]:
    joined = sentence.joined(_language(decoder.default_lang))
    return {decoder.text_field: joined.text, **_gold_fields(sentence, joined, scheme)}


def with_gold_of_tags(record: Any, decoder: Decoder, scheme: Scheme, names: Sequence[str]) -> Any:
    """For a record with lists of tokens and tags. Any other is left as it is.

    Bad tags are no fault yet, as tagging does not need them. Whatever reads gold reports them.
    """
    lists = token_lists(record)
    if lists is None:
        return record
    text = record.get(decoder.text_field)
    if not isinstance(text, str):
        lang = _language(record.get(decoder.lang_field) or decoder.default_lang)
        text = Sentence([token or " " for token in lists.tokens], []).joined(lang).text
    elif has_spans(record):
        return record
    record = record | {decoder.text_field: text}
    if names:
        record["ner_tags"] = lists.named(names)
    with suppress(ValueError):
        sentence = lists.sentence(names)
        record |= _gold_fields(sentence, placed_in(text, sentence.tokens), scheme)
    return record


def _language(tag: object) -> str | None:
    with suppress(ValueError):
        return primary_subtag(tag) if isinstance(tag, str) else None
    return None


def _gold_fields(sentence: Sentence, joined: JoinedText, scheme: Scheme) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "entities": [span._asdict() for span in sentence.character_spans(joined)],
        "token_offsets": list(zip(joined.starts, joined.ends, strict=True)),
    }
    if (strict := strict_spans(sentence.tags, scheme)) != sentence.spans:
        spans = Sentence(sentence.tokens, strict).character_spans(joined)
        fields["strict_entities"] = [span._asdict() for span in spans]
    return fields

"""A target takes any bytes, and raises only if its parser is at fault. Each has its seeds."""

import tempfile
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import orjson
from msgspec import Raw

from orthoner import DocumentError, SetupError
from orthoner._annotators.lists.listed_names import NameList
from orthoner._annotators.lists.names_file import read_entries
from orthoner._annotators.lists.patterns_file import read_patterns
from orthoner._annotators.redaction.readings import HtmlReading
from orthoner._data.corpora.read import read_corpus
from orthoner._data.sources.file import DocumentFile
from orthoner._data.sources.record_file import RecordFile
from orthoner._evaluation.gold import GoldReader, LabelMap
from orthoner._messages.documents import Decoder
from orthoner._messages.json_values import json_bytes
from orthoner._messages.pruning import pruned
from orthoner._text.plain import plain_text
from orthoner._transport.settings import SourceSettings
from tests.annotators.test_large_lists import EXPORTS

TARGETS = {}
_SCRATCH = tempfile.TemporaryDirectory(prefix="orthoner-fuzz-")


def target(*seeds):
    def add(parse):
        TARGETS[parse.__name__] = parse, seeds
        return parse

    return add


def saved(data):
    (path := Path(_SCRATCH.name) / "input").write_bytes(data)
    return path


@target(
    '<p>Ada <a href="x?a=1&amp;b">Roe</a><b>Oslo</b> &amp;amp; &#233;&#x1F389;&nbsp</p>\n<br/>',
    "<!doctype html><script>a<b</script><!-- c --><![CDATA[d]]><pre>e\n f</pre><?g?>",
    "<ruby>東<rt>to</ruby><textarea><i></textarea><title>a</title><style>b</style>1 < 2 <a b='",
)
def markup(data):
    text = data.decode(errors="replace")
    if plain := plain_text(text, "html"):
        places = range(0, len(plain.text), 1 + len(plain.text) // 200)
        edges = [edge for at in places for edge in plain.original_span(at, at + 1)]
        assert all(a <= b for a, b in pairwise([0, *edges, len(text)]))
    hidden = HtmlReading(text)
    for at in range(0, len(hidden.text), 1 + len(hidden.text) // 200):
        if not hidden.text[at].isspace():
            start, end = hidden.original_span(at, at + 1)
            assert 0 <= start < end <= len(text)


_PATHS = ["text", "a.*.b", "c.d", "id", "lang", "e"]
_DECODER = Decoder(text_field="text,a.*.b,c.d", copies_text=True, copied_fields=["e"])
_RECORD_DECODER = Decoder(emits_record=True)


@target(
    '{"id": 7, "lang": "en", "text": "Ada \\u00e9\\ud83c\\udf89", "x": [1, {"y": null}]}',
    '{"a": [{"b": "x"}, {"b": null}], "c": {"d": "y", "z": 1}, "c.d": "z", "id": 1e3}',
    '{"text": "a", "e": {"f": [NaN, 1.10, 123456789012345678901234567890, "{\\"g\\": 1}"]}}',
)
def json(data):
    record = _RECORD_DECODER.from_bytes(data, 1)
    if not isinstance(record, DocumentError):
        json_bytes(record.id)
    document = _DECODER.from_bytes(data, 1)
    if not isinstance(document, DocumentError):
        json_bytes([document.id, document.text, document.copied])
        with suppress(orjson.JSONDecodeError):
            orjson.loads(data)  # Only strict JSON is pruned.
            lean = _DECODER.from_bytes(bytes(pruned(Raw(data), _PATHS)), 1)
            assert repr(lean) == repr(document)


@target(
    "-DOCSTART- O\n\nAda NNP B-NP B-PER\nRoe NNP I-NP I-PER\nleft VB B-VP O\n",
    "# a\n1\tAda\tS-PER\t-\n2\tin\tO\t-\n\n1\tOslo\tU-LOC\t-\n",
    "Ada|NNP|I-PER left|VB|O\nOslo|NNP|B-LOC\n",
    '{"text": "🎉 Ada\\r\\nRoe", "ents": [{"start": 3, "end": 6, "label": "PER", "text": "Ada"}]}',
    '{"text": "Ada Roe", "spans": [[0, 3, "PER"]], "answer": "accept", "_input_hash": 1}\n' * 2,
    '{"text": "Ada Roe", "token_offsets": [[0, 3]], "entities": [[0, 3, "PER"]]}',
    '[["Ada Roe", {"entities": [[0, 3, "PER"]]}]]',
    '[{"data": {"text": "Ada"}, "annotations": [{"result": [{"value": '
    '{"start": 0, "end": 3, "labels": ["PER"]}}]}]}]',
    '{"classes": ["O", "B-PER"], "data": [{"tokens": ["Ada", "is"], "ner_tags": [1, 0]}]}',
    "tokens,ner_tags\n['Ada' 'is'],\"['B-PER', 'O']\"\n",
    'id\ttext\tannotation_id\tlabel\n1\t"Ada"\t2\t[{"start": 0, "end": 3, "labels": ["PER"]}]\n',
)
def corpora(data):
    path, decoder = saved(data), Decoder()
    with suppress(SetupError):
        for sentence in read_corpus(path):
            assert all(0 <= a < b <= len(sentence.tokens) for a, b, _ in sentence.spans)
    with suppress(SetupError):
        items = DocumentFile(path, SourceSettings(), decoder).items
        for gold in GoldReader(decoder, LabelMap({}, [])).read(items):
            assert all(0 <= a < b <= len(gold.document.text) for a, b, _ in gold.spans)


@target(
    'name,label,id,aliases\nAcme Inc.,ORG,q1,Acme|ACME\n"Roe, Ada",PER,,\n# a\nApple,O,,\n',
    "Customers\n\nLabel;Name\nORG;Acme\nPER;Ada Roe\n",
    "Acme\tORG\n東京\tLOC\n",
    *EXPORTS,
)
def names(data):
    with suppress(SetupError):
        NameList(read_entries(saved(data)), is_linked=True)


@target(
    "# a\nORDER ORD-\\d{6}\nTICKET (?i)\\bINC[0-9]+\\b\n",
    'label,pattern\nSKU,"[A-Z]{2,3}""\\p{L}+"\n',
    "CODE\t^a|b$\nCODE;x.*?y\n",
)
def patterns(data):
    with suppress(SetupError):
        read_patterns(saved(data))


@target('Title\n\nid;text\n1;"a ""b""\nc"\n', 'a\tb\n1\t"c\n', '[{"a": 1}, 2]')
def records(data):
    for form in ("auto", "csv"):
        with suppress(SetupError):
            list(RecordFile(saved(data), SourceSettings(file_format=form), _RECORD_DECODER).items)

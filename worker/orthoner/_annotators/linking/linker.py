"""`--link`."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import cast

from orthoner._annotators.document_batch import DocumentBatch
from orthoner._annotators.linking.document import DocumentMentions
from orthoner._annotators.linking.gazetteer import Gazetteer
from orthoner._annotators.linking.joining import join
from orthoner._annotators.linking.organisations import Organisations
from orthoner._annotators.linking.places import link_places
from orthoner._messages.results import Entity, Result


class Linker:
    """Needs entities that are sorted and apart. A user's list wins over the shipped tables."""

    labels = ()

    def __init__(self) -> None:
        self._gazetteer = Gazetteer()
        self._organisations = Organisations(self._gazetteer.table)
        sources = self._gazetteer.source + self._organisations.source
        self.version = blake2b(sources.encode(), digest_size=6).hexdigest()

    def annotate(self, batch: DocumentBatch, results: Sequence[Result]) -> None:
        for result in results:
            result.setdefault("lists", {})["places"] = self.version
        documents = [each for each in mentions_in(batch, results) if each.placed]
        for document in documents:
            self._organisations.link_names(document)
        link_places(self._gazetteer, documents)
        for document in documents:
            if len(document.mentions) > 1:
                join(list(document.mentions.values()), document.glosses, document.lang)
            # Last, so that the document's own meaning of an acronym wins.
            self._organisations.link_acronyms(document)
            for entity, mention in document.placed:
                entity.pop("id", None)
                entity["name"] = mention.text
                if mention.link:
                    entity.update(cast(Entity, mention.link))


def mentions_in(batch: DocumentBatch, results: Sequence[Result]) -> list[DocumentMentions]:
    documents = []
    for indices in batch.documents:
        documents.append(found := DocumentMentions(results[indices[0]]["lang"]))
        for index in indices:
            found.add(batch.texts[index], results[index]["entities"], index in batch.marked_up)
    return documents

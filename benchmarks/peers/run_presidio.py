"""Presidio with spaCy's models, on [language, text] pairs from stdin. It runs in its own Python.

It prints the spans of each. Dates, nationalities, organisations and URLs are not asked for, as
we do not remove those either.
"""

import json
import sys

import tldextract
from presidio_analyzer import AnalyzerEngine
from presidio_analyzer.nlp_engine import NerModelConfiguration, SpacyNlpEngine
from presidio_analyzer.predefined_recognizers import PhoneRecognizer

# Its check of e-mail addresses would first try to download a list of domains.
tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)

MODELS = {"en": "en_core_web_lg", "es": "es_core_news_md", "pl": "pl_core_news_md"}
NOT_PERSONAL = {"DATE_TIME", "NRP", "ORGANIZATION", "URL", "AGE"}

labels = NerModelConfiguration().model_to_presidio_entity_mapping
labels |= {"persName": "PERSON", "placeName": "LOCATION", "geogName": "LOCATION"}  # Polish
engine = SpacyNlpEngine(
    [{"lang_code": lang, "model_name": name} for lang, name in MODELS.items()],
    NerModelConfiguration(model_to_presidio_entity_mapping=labels),
)
analyzer = AnalyzerEngine(nlp_engine=engine, supported_languages=list(MODELS))
for lang in ("es", "pl"):  # Its own list of countries lacks these.
    analyzer.registry.add_recognizer(
        PhoneRecognizer(supported_language=lang, supported_regions=[lang.upper()])
    )
kinds = {lang: list({*analyzer.get_supported_entities(lang)} - NOT_PERSONAL) for lang in MODELS}

found = (analyzer.analyze(text, lang, kinds[lang]) for lang, text in json.load(sys.stdin))
json.dump([[[each.start, each.end] for each in own] for own in found], sys.stdout)

"""The transformer reference, in float32 on one thread."""

import time

_MODEL = "dslim/bert-base-NER"


def bert_seconds(parts: list[list[str]]) -> list[float]:
    import torch
    from transformers import pipeline

    torch.set_num_threads(1)
    tagger = pipeline("ner", _MODEL, aggregation_strategy="simple", stride=32, device="cpu")
    tagger(parts[0][0])
    seconds = []
    for texts in parts:
        began = time.perf_counter()
        tagger(texts)
        seconds.append(time.perf_counter() - began)
    return seconds

from itertools import islice

import orjson

from orthoner._data.corpora.read import read_corpus
from tests.harness.audit import essence
from tests.harness.servers import Topics, wait_until
from tests.servers import members, results
from tests.support import DATA, needs_data, run_cli


@needs_data
def test_two_workers_and_triton_give_the_spans_of_tag(kafka, triton, start_worker):
    files = [
        DATA / "ner/anercorp/ar-test.txt.gz",
        *sorted(DATA.glob("ner/wikineural/*-test.tsv.gz")),
    ]
    lines = [
        orjson.dumps(
            {"id": f"{path.name}:{n}", "text": each.joined(None).text, "lang": path.name[:2]}
        )
        for path in files
        for n, each in enumerate(islice(read_corpus(path), 250))
    ]
    topics = Topics.create(kafka, partitions=4)
    model = ("--model", "multilingual-small")
    workers = [start_worker(topics, "--triton", triton, *model) for _ in range(2)]
    wait_until(lambda: len(members(topics)) == 2, "both workers")
    topics.publish(lines)
    topics.wait_until_committed(seconds=300)
    assert all(each.stop() == 0 and "Records: result" in each.output for each in workers)

    streamed = {result["id"]: essence(result) for result in results(topics)}
    output = run_cli("tag", "-", *model, "--precision", "float32", stdin=b"\n".join(lines)).stdout
    tagged = map(orjson.loads, output.rstrip("\n").split("\n"))
    differing = [result for result in tagged if streamed[result["id"]] != essence(result)]
    print(f"{len(lines):,} sentences, {len(streamed):,} results, {len(differing)} differ")
    assert len(streamed) == len(lines) > 2000
    # Only near-ties may fall differently in the two engines.
    assert len(differing) <= 1

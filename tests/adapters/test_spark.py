"""The column functions, on a local Spark cluster of two executors."""

import sys

import pytest

import orthoner
from orthoner._ops.local.server import LOOPBACK
from tests.adapters.guide import run_example

ROWS = [
    (0, "🎉 Marie Curie left Warsaw.", "en"),
    (1, None, "en"),
    (2, "Антон Чехов родился в Таганроге.", None),
    (3, "Ada", "Elvish"),
    (4, "Write to anna@example.org.", "en"),
]
SCHEMA = "id long, body string, lang string"


@pytest.fixture(scope="module")
def spark(java, tagger, tmp_path_factory):
    import pyspark
    from pyspark.sql import SparkSession

    folder = tmp_path_factory.mktemp("spark")
    variables = {"PYSPARK_PYTHON": sys.executable, "SPARK_HOME": pyspark.__path__[0]}
    variables |= dict.fromkeys(["SPARK_LOCAL_IP", "SPARK_LOCAL_HOSTNAME"], LOOPBACK)
    # A short run gains nothing from Java's optimising compiler.
    variables |= {"JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1", "SPARK_SCALA_VERSION": "2.13"}
    options = {"spark.ui.enabled": False, "spark.sql.warehouse.dir": str(folder)}
    with pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, value)
        builder = SparkSession.builder.master("local-cluster[2,1,1024]").config(map=options)
        with builder.getOrCreate() as session:
            yield session


@pytest.fixture(scope="module")
def articles(spark, tmp_path_factory):
    import pyarrow as pa
    import pyarrow.parquet as pq

    folder = tmp_path_factory.mktemp("articles")
    for number, rows in enumerate((ROWS[:3], ROWS[3:])):
        columns = list(map(pa.array, zip(*rows, strict=True)))
        pq.write_table(pa.table(columns, ["id", "body", "lang"]), folder / f"{number}.parquet")
    return str(folder)


def in_order(frame):
    return sorted(
        (row.asDict(recursive=True) for row in frame.collect()), key=lambda row: row["id"]
    )


def without_nulls(entities):
    return [{key: value for key, value in each.items() if value is not None} for each in entities]


def test_rows_get_the_entities_of_the_api_and_bad_rows_their_error(spark, articles):
    left = run_example("Spark", articles=spark.read.schema(SCHEMA).parquet(articles))
    found = [row["ner"] for row in in_order(left["tagged"])]
    errors = [None, "invalid_document", None, "unsupported_language", None]
    assert [each["error"] for each in found] == errors
    good = [{"text": text, "lang": lang} for _, text, lang in ROWS[::2]]
    wanted = [each["entities"] for each in orthoner.load(link=True).tag(good)]
    assert [without_nulls(each["entities"]) for each in found[::2]] == wanted
    assert [each["text"] for each in wanted[0]] == ["Marie Curie", "Warsaw"]
    cleaned = [row["body"] for row in in_order(left["cleaned"])]
    assert (cleaned[0], cleaned[1]) == ("🎉 [PER] left Warsaw.", None)
    assert cleaned[4] == "Write to [EMAIL]."


def test_a_stream_is_tagged(spark, articles, tmp_path):
    stream = spark.readStream.schema(SCHEMA).parquet(articles)
    writer = run_example("Spark", articles=stream)["tagged"].writeStream.format("memory")
    writer = writer.queryName("tagged").option("checkpointLocation", str(tmp_path))
    writer.trigger(availableNow=True).start().awaitTermination()
    rows = in_order(spark.table("tagged"))
    assert [row["ner"]["lang"] for row in rows] == ["en", None, "ru", None, "en"]


def test_a_wrong_setting_fails_on_the_driver(spark):
    from orthoner.spark import tag

    with pytest.raises(orthoner.SetupError, match="min_score"):
        tag("body", min_score=50)

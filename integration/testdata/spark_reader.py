"""Has Spark write a table of edge values, and read its CSV view back by the recipe in docs/readers.md.

usage: spark-submit spark_reader.py DOC TABLE_DIRECTORY VIEW
"""
import datetime, decimal, re, sys

from pyspark.sql import SparkSession

doc, source, view = sys.argv[1:]
(recipe,) = re.findall(r"^spark\.read.*", open(doc, encoding="utf-8").read(), re.M)
spark = SparkSession.builder.getOrCreate()

texts = [None, "", " ", " padded ", "NULL", "\\N", "a,b", 'say "hi"', '"', "back\\slash\\", "two\nlines", "cr\rlf\r\nend", "#1", "ü"]
others = [(None, None, None, None), (-(2**63), 1e-7, decimal.Decimal("-0.50"), datetime.date(2024, 3, 1)), (0, float("-inf"), None, None)]
rows = [(text, *others[i % len(others)], texts[-1 - i]) for i, text in enumerate(texts)]
schema = "first string, n long, x double, price decimal(8,2), day date, last string"
spark.createDataFrame(rows, schema).coalesce(1).write.parquet("file://" + source)

frame = eval(recipe.replace("'t.csv'", repr("file://" + view)), {"spark": spark, "SCHEMA": schema})
got = [tuple(row) for row in frame.collect()]
wrong = [pair for pair in zip(got, rows, strict=True) if pair[0] != pair[1]]
print(wrong or f"{len(got)} rows are the same")

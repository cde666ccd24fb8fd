"""spark_select.py FOLDER DDL SELECT: prints as CSV a query of `t`, a Hive table of SequenceFiles, with Spark on all cores."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from pyspark.sql import SparkSession

folder, ddl, select = sys.argv[1:]
with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)  # Derby and the warehouse go where Spark starts
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    spark = SparkSession.builder.master("local[*]").config("spark.ui.enabled", "false").enableHiveSupport().getOrCreate()
    spark.sql(f"CREATE EXTERNAL TABLE t ({ddl}) STORED AS SEQUENCEFILE LOCATION 'file://{folder}'")
    rows = spark.sql(select)
    rows.write.csv("out")
    print(",".join(rows.columns), flush=True)
    for part in sorted(Path("out").glob("part-*")):
        with open(part, "rb") as file:
            shutil.copyfileobj(file, sys.stdout.buffer)
    spark.stop()

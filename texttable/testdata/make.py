"""Writes one table of every type in each format. Run it with pyspark under TZ=UTC, in an empty folder."""

import glob
import shutil

from pyspark.sql import SparkSession

DDL = (
    "b boolean,t tinyint,s smallint,i int,l bigint,f float,d double,m decimal(8,2),w decimal(38,10),x string,y binary,"
    "dt date,ts timestamp,a array<string>,p map<string,array<int>>,"
    "r struct<n:decimal(5,1),ts:timestamp,l:array<double>,e:string>"
)
ROWS = r"""
(true,-128,-32768,-2147483648,-9223372036854775808,1.5,-1e300,-123456.78,-1234567890123456789012345678.0123456789,
 'say "hi", \\ 味噌',x'00ff10',date'1969-12-31',timestamp'1960-01-02 03:04:05.000006',array('a',null,''),
 map('k',array(1,null,300),'n',null),named_struct('n',1.5,'ts',timestamp'2100-01-01 00:00:00.25','l',array(0.1d),'e','')),
(null,null,null,null,null,null,null,null,null,null,null,null,null,null,null,null),
(false,127,300,70000,5000000000,float('NaN'),double('Infinity'),0.5,0,'',x'41',date'2024-02-29',
 timestamp'2024-02-29 23:59:59',array(),map(),named_struct('n',null,'ts',null,'l',null,'e','z'))"""
RCFILE = "row format serde 'org.apache.hadoop.hive.serde2.columnar.{}' stored as rcfile"
STORAGE = {
    "text": "stored as textfile",
    "seq": "stored as sequencefile",
    "rctext": RCFILE.format("ColumnarSerDe"),
    "rcbinary": RCFILE.format("LazyBinaryColumnarSerDe"),
}
QUOTED = ["a\\b", "a\\b,c", 'q"x', "end,\\", "two\nlines", "", None, '\\"', '5"']

spark = SparkSession.builder.master("local[1]").enableHiveSupport().getOrCreate()
spark.sql(f"create table src ({DDL}) using parquet")
spark.sql(f"insert into src select /*+ COALESCE(1) */ * from values {ROWS}")
for name, storage in STORAGE.items():
    spark.sql(f"create table {name} ({DDL}) {storage}")
    spark.sql(f"insert into {name} select /*+ COALESCE(1) */ * from src")
spark.table("src").coalesce(1).write.json("spark-warehouse/json")
quoted = spark.createDataFrame(list(enumerate(QUOTED, 1)), "id int,v string")
quoted.coalesce(1).write.csv("spark-warehouse/csv", header=True)
for name in [*STORAGE, "json", "csv"]:
    shutil.copy(glob.glob(f"spark-warehouse/{name}/part-*")[0], f"spark-{name}")

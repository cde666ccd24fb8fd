"""Delta and Iceberg tables over Parquet files that exist.

deltalake and pyiceberg write the logs. Neither can delete rows without rewriting a file, so the deletion vectors and
position deletes are written here. That the peers then print the expected rows shows them to be right.
"""

import json
import struct
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet

KEY = "day"  # of a partitioned table


class File(NamedTuple):
    name: str  # in the table's directory
    rows: int
    size: int
    day: int | None = None
    deleted: np.ndarray | None = None  # positions


def stated(schema, files):
    """Both formats keep times in microseconds."""
    fields = [f.with_type(pa.timestamp("us")) if pa.types.is_timestamp(f.type) else f for f in schema]
    return pa.schema(fields + ([] if files[0].day is None else [pa.field(KEY, pa.int32())]))


def write_delta(path, schema, files):
    from deltalake import DeltaTable

    keys = [] if files[0].day is None else [KEY]
    settings = {} if files[0].deleted is None else {"delta.enableDeletionVectors": "true"}
    DeltaTable.create(path, stated(schema, files), partition_by=keys, configuration=settings)
    with open(path / "_delta_log" / f"{1:020}.json", "w") as commit:
        for i, file in enumerate(files):
            add = {
                "path": file.name,
                "size": file.size,
                "partitionValues": dict.fromkeys(keys, str(file.day)),
                "stats": json.dumps({"numRecords": file.rows}),
                "modificationTime": 0,
                "dataChange": True,
            }
            if file.deleted is not None:
                add["deletionVector"] = write_vector(path, i, file.deleted)
            print(json.dumps({"add": add}), file=commit)
    DeltaTable(path).create_checkpoint()


def write_vector(path, number, positions):
    """The file's UUID is the number, which keeps its base 85 short to work out."""
    from pyroaring import BitMap

    bitmap = struct.pack("<IQI", 1681511377, 1, 0) + BitMap(positions.tolist()).serialize()
    framed = b"\1" + struct.pack(">I", len(bitmap)) + bitmap + struct.pack(">I", zlib.crc32(bitmap))
    (path / f"deletion_vector_00000000-0000-0000-0000-{number:012x}.bin").write_bytes(framed)
    name = "0123456789abcdefghijklmnopqrstuvwxyz"[number].rjust(20, "0")
    return {"storageType": "u", "pathOrInlineDv": name, "offset": 1, "sizeInBytes": len(bitmap), "cardinality": len(positions)}  # fmt: skip


def write_iceberg(path, schema, files):
    """path has to be the table's last place, since its metadata has absolute paths."""
    from pyiceberg.catalog.memory import InMemoryCatalog
    from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
    from pyiceberg.typedef import Record

    def entry(name, rows, size, partition, content=DataFileContent.DATA, **more):
        file = DataFile.from_args(
            content=content, file_path=f"file://{path / name}", file_format=FileFormat.PARQUET,
            partition=partition, record_count=rows, file_size_in_bytes=size, **more,
        )  # fmt: skip
        file.spec_id = table.spec().spec_id
        return file

    catalog = InMemoryCatalog("bench", warehouse=f"file://{path}")
    catalog.create_namespace("db")
    table = catalog.create_table("db.t", stated(schema, files), location=f"file://{path}")
    with table.transaction() as change:
        change.set_properties({"schema.name-mapping.default": table.schema().name_mapping.model_dump_json()})
    if files[0].day is not None:
        with table.update_spec() as spec:
            spec.add_identity(KEY)
    for first in range(0, len(files), 10_000):
        with table.transaction() as change, change.update_snapshot().fast_append() as commit:
            for file in files[first : first + 10_000]:
                commit.append_data_file(entry(*file[:3], Record() if file.day is None else Record(file.day)))
    if files[0].deleted is not None:
        with table.transaction() as change, change.update_snapshot().fast_append() as commit:
            commit.new_manifest_writer = as_deletes(commit.new_manifest_writer)
            for file in files:
                name, target = f"{file.name}.deletes.parquet", f"file://{path / file.name}"
                size = write_positions(path / name, target, file.deleted)
                bounds = dict.fromkeys(["lower_bounds", "upper_bounds"], {PATH_ID: target.encode()})
                kind = DataFileContent.POSITION_DELETES
                commit.append_data_file(entry(name, len(file.deleted), size, Record(), kind, **bounds))
    (path / "metadata/version-hint.text").write_text(Path(table.metadata_location).name)


PATH_ID, POSITION_ID = 2147483546, 2147483545


def write_positions(path, target, positions):
    columns = [("file_path", pa.string(), PATH_ID), ("pos", pa.int64(), POSITION_ID)]
    schema = pa.schema(pa.field(name, kind, False, {"PARQUET:field_id": str(id)}) for name, kind, id in columns)
    pa.parquet.write_table(pa.table([pa.repeat(target, len(positions)), positions], schema=schema), path)
    return path.stat().st_size


def as_deletes(new_writer):
    """Makes pyiceberg's manifests say that their files are deletes."""
    from pyiceberg.manifest import ManifestContent, ManifestWriterV2

    class Deletes(ManifestWriterV2):
        def content(self):
            return ManifestContent.DELETES

        @property
        def _meta(self):
            return {**super()._meta, "content": "deletes"}

    def new(*arguments, **options):
        writer = new_writer(*arguments, **options)
        writer.__class__ = Deletes
        return writer

    return new

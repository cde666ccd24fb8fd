"""Writes the positional_*.orc files: columns as Hive 1 named them, and parts with real names."""
import pyarrow as pa
import pyarrow.orc as orc

for name, columns in {
    "old": {"_col0": [1], "_col1": ["tea"], "_col2": ["left over"]},
    "new": {"id": [2], "item": ["rice"]},
    "swapped": {"item": ["miso"], "id": [3]},
}.items():
    orc.write_table(pa.table(columns), f"positional_{name}.orc")

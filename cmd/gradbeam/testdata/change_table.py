"""Changes a table at random, once for each line of input: change_table.py delta|iceberg FOLDER SEED.

After each change it prints what it did, and then each row as the library reads it back: ID:CALLS.
"""

import os
import random
import sys
import tempfile

import pyarrow as pa

SCHEMA = pa.schema(
    [("id", pa.int64()), ("calls", pa.float64()), ("months", pa.float64()), ("plan", pa.string()), ("day", pa.string())]
)


class Delta:
    def __init__(self, folder: str) -> None:
        import deltalake

        self.library, self.folder = deltalake, folder
        self.options = {"AWS_ALLOW_HTTP": "true"} if folder.startswith("s3:") else None
        deltalake.DeltaTable.create(folder, SCHEMA, partition_by=["day"], storage_options=self.options)

    def open(self):  # noqa: ANN201
        return self.library.DeltaTable(self.folder, storage_options=self.options)

    def append(self, rows: pa.Table) -> None:
        self.library.write_deltalake(self.open(), rows, mode="append")

    def delete(self, condition: str) -> None:
        self.open().delete(condition)

    def update(self, condition: str) -> None:
        self.open().update({"calls": "calls + 1"}, predicate=condition)

    def compact(self) -> None:
        self.open().optimize.compact()

    def tidy(self) -> None:
        self.open().create_checkpoint()
        self.open().vacuum(retention_hours=0, dry_run=False, enforce_retention_duration=False)

    def rows(self) -> pa.Table:
        return pa.table(self.library.QueryBuilder().register("t", self.open()).execute("select * from t").read_all())


class Iceberg:
    def __init__(self, folder: str) -> None:
        from pyiceberg.catalog.sql import SqlCatalog

        self.scratch = tempfile.TemporaryDirectory()
        store = (
            {"s3.endpoint": os.environ["AWS_ENDPOINT_URL"], "s3.region": "us-east-1"}
            if folder.startswith("s3:")
            else {}
        )
        store["s3.resolve-region"] = "false"
        catalogue = SqlCatalog("test", uri=f"sqlite:///{self.scratch.name}/catalogue.db", **store)
        catalogue.create_namespace("shop")
        self.table = catalogue.create_table("shop.customers", SCHEMA, location=folder)

    def append(self, rows: pa.Table) -> None:
        self.table.append(rows)

    def delete(self, condition: str) -> None:
        self.table.delete(condition)

    def update(self, condition: str) -> None:
        rows = self.table.scan(row_filter=condition).to_arrow()
        calls = pa.array([n + 1 for n in rows["calls"].to_pylist()], pa.float64())
        self.table.overwrite(rows.set_column(1, "calls", calls), condition)

    def compact(self) -> None:
        self.table.overwrite(self.rows())

    def tidy(self) -> None:
        """Partitions the later files by day, or stops doing so."""
        partitioned = bool(self.table.spec().fields)
        with self.table.update_spec() as spec:
            spec.remove_field("day") if partitioned else spec.add_identity("day")

    def rows(self) -> pa.Table:
        return self.table.scan().to_arrow()


def main() -> None:
    kind, folder, seed = sys.argv[1:]
    table, choose, count = {"delta": Delta, "iceberg": Iceberg}[kind](folder), random.Random(seed), 0
    for _ in sys.stdin:
        change = choose.choice(["append", "append", "delete", "update", "compact", "tidy"]) if count else "append"
        first = choose.randrange(count + 1)
        condition = choose.choice([f"id >= {first} and id < {first + 25}", f"day = 'd{first % 3}'"])
        if change == "append":
            ids = range(count, count := count + 40)
            table.append(pa.table([ids, [1] * 40, [0] * 40, ["pro"] * 40, [f"d{i % 3}" for i in ids]], schema=SCHEMA))
        elif change in ("delete", "update"):
            getattr(table, change)(condition)
        else:
            getattr(table, change)()
        print(change, *sorted(f"{row['id']}:{row['calls']:g}" for row in table.rows().to_pylist()), flush=True)


if __name__ == "__main__":
    main()

"""Recording the rows that transactions change, so that the change can be taken back.

Temporary triggers tell of each row, those that a cascade deletes included. The record stays in memory, so
the file keeps no trace of what was deleted.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

Step = tuple[str, tuple[object, ...]]
"""The statement that restores one row, and its values."""


@dataclass
class Change:
    """What consecutive transactions changed, and the file's revisions `before` and `after` them."""

    steps: list[Step] = field(default_factory=list)
    before: str | None = None
    after: str | None = None
    interrupted: bool = False
    """Whether another program changed the file between two of the transactions."""

    def add(self, steps: Sequence[Step], before: str | None, after: str) -> None:
        if self.after is None:
            self.before = before
        elif self.after != before:
            self.interrupted = True
        self.steps += steps
        self.after = after

    def revert(self, connection: sqlite3.Connection) -> None:
        # A cascade tells of a row and its parent in no set order.
        connection.execute("PRAGMA defer_foreign_keys = ON")
        cursor = connection.cursor()
        for statement, values in reversed(self.steps):
            cursor.execute(statement, values)


@contextmanager
def recording(connection: sqlite3.Connection, tables: Sequence[str]) -> Iterator[list[Step]]:
    """Yield a list that gains a step for each row changed in these tables, whose keys are named `id`."""
    steps: list[Step] = []
    connection.create_function("remember", -1, lambda statement, *values: steps.append((statement, values)))
    for table in tables:
        columns = [name for _, name, *_ in connection.execute(f"PRAGMA table_info({table})")]
        old, marks = ", ".join(f"old.{name}" for name in columns), ", ".join("?" * len(columns))
        restore = f"UPDATE {table} SET ({', '.join(columns)}) = ({marks}) WHERE id = ?"
        for event, step in (
            ("INSERT", f"'DELETE FROM {table} WHERE id = ?', new.id"),
            ("DELETE", f"'INSERT INTO {table} VALUES ({marks})', {old}"),
            ("UPDATE", f"'{restore}', {old}, new.id"),
        ):
            connection.execute(
                f"CREATE TEMP TRIGGER {table}_{event} AFTER {event} ON {table}"
                f" BEGIN SELECT remember({step}); END"
            )
    yield steps
    # A database in memory keeps its connection. If the block fails, the rollback takes the triggers too.
    for (name,) in connection.execute(
        "SELECT name FROM temp.sqlite_master WHERE type = 'trigger'"
    ).fetchall():
        connection.execute(f"DROP TRIGGER temp.{name}")

VERSION: str
JOIN: int
SQL: int
INDEX: int
OPTIONS: list[tuple[str, str | None, str | None, str, int]]  # the fields of each tenon_option

class Query:
    def __new__(cls, command: int, /) -> Query: ...
    def set(self, name: str, value: bytes = ..., /) -> None: ...
    def add_input(self, text: bytes, /) -> None: ...
    def add_stream(self, name: str, capsule: object, in_memory: bool, /) -> None: ...
    def add_codes(
        self, name: str, model: object, codes: object, dictionaries: list[object], /
    ) -> None:
        """Capsules of streams: for the schema, the arrays, and each column's entries or None."""

    def run(self) -> None: ...
    def drain(self) -> None:
        """Run, and drop the rows."""

    def start(self) -> object:
        """Return the result as the capsule of an Arrow stream."""

    def collect(self) -> tuple[object, list[tuple[int, int, int]]]:
        """Run, and return a capsule and the columns that are bare codes; see query_collect."""

    def export_again(self) -> object | None:
        """The same result, if its capsule was released unread."""

    def cancel(self) -> None:
        """From any thread."""

    def plan(self) -> str | None: ...

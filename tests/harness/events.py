"""A reader of /v1/stream that shows heartbeats as well as items."""
import json
from dataclasses import dataclass
from typing import Any

from .client import Client


@dataclass
class Block:
    id: str | None = None
    item: Any = None
    comment: str | None = None


class Events:
    def __init__(self, client: Client, last_event_id: str | None = None, **query: Any) -> None:
        self.response = client.open("/v1/stream", {"Last-Event-ID": last_event_id} if last_event_id else {},
                                    **query)
        assert self.response.status == 200, self.response.read()

    def block(self) -> Block | None:
        """Waits for the next whole block. None at the stream's end."""
        block = Block()
        while (line := self.response.readline()) != b"\n":
            if not line.endswith(b"\n"):
                return None
            name, _, value = line[:-1].decode().partition(": ")
            if name == "id":
                block.id = value
            elif name == "data":
                block.item = json.loads(value)
            elif name == "":
                block.comment = value
        return block

    def items(self, count: int) -> list[Any]:
        items: list[Any] = []
        while len(items) < count:
            block = self.block()
            assert block, f"the stream ended after {len(items)} of {count} items"
            if block.item:
                assert block.id == block.item["cursor"]
                items.append(block.item)
        return items

    def titles(self, count: int) -> list[str]:
        return [item["title"] for item in self.items(count)]

    def close(self) -> None:
        self.response.close()

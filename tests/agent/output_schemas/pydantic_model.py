"""Prints pydantic.json, with Pydantic 2: a model's schema, and an answer that it made."""
import datetime
import decimal
import enum
import ipaddress
import json
import pathlib
import uuid
from typing import Annotated, Literal, Optional, Union

from pydantic import BaseModel, EmailStr, Field, HttpUrl


class Level(str, enum.Enum):
    LOW = "low"
    HIGH = "high"


class Bug(BaseModel):
    kind: Literal["bug"]
    level: Level
    causes: list["Bug"] = []


class Note(BaseModel):
    kind: Literal["note"]


class Review(BaseModel):
    id: uuid.UUID
    author: EmailStr
    link: HttpUrl
    at: datetime.datetime
    local: datetime.time
    took: datetime.timedelta
    host: ipaddress.IPv4Address
    file: pathlib.Path
    price: decimal.Decimal = Field(max_digits=5, decimal_places=2)
    score: float = Field(gt=0, multiple_of=0.1)
    commit: str = Field(pattern=r"^[0-9a-f]{7}$")
    span: tuple[int, int]
    tags: set[str]
    counts: dict[Annotated[str, Field(pattern="^n_")], int]
    item: Union[Bug, Note] = Field(discriminator="kind")
    reply: Optional[str] = None


answer = Review.model_validate({
    "id": uuid.UUID(int=7), "author": "a@example.com", "link": "https://example.com/a?b",
    "at": "2026-01-02T03:04:05Z", "local": "03:04:05Z", "took": 90061.5, "host": "192.0.2.1",
    "file": "a.c", "price": "19.99", "score": 0.3, "commit": "0a1b2c3", "span": [1, 2],
    "tags": ["a"], "counts": {"n_a": 1},
    "item": {"kind": "bug", "level": "low", "causes": [{"kind": "bug", "level": "high"}]}})
print(json.dumps({"schema": Review.model_json_schema(), "answer": answer.model_dump(mode="json")}))

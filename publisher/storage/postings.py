"""Stores which entries of the search index hold each term.

A row for each term of each entry would be 25 million rows for 20,000 whole posts. So a term is
known by its 32-bit hash. The low bits choose a bucket, and one row holds a bucket's postings for
a block of entries: a sorted array, each number being the rest of a hash, then an entry's place in
the block. SQLite's and PostgreSQL's own full-text searches would each need code of their own.
"""

import struct
import sys
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import groupby
from zlib import crc32

from sqlalchemy import Connection, bindparam, delete, select

from publisher.storage.database import upsert
from publisher.storage.tables import search_postings

_BITS = 10  # of a bucket's number, and of a place in a block
_LOW = (1 << _BITS) - 1
_OF_WORKFLOW = search_postings.c.workflow == bindparam("workflow")
_IN_BUCKETS = search_postings.c.bucket.in_(bindparam("buckets"))
_ROWS = select(*search_postings.c["bucket", "block", "postings"]).where(_OF_WORKFLOW, _IN_BUCKETS)
_ROWS_OF_BLOCK = _ROWS.where(search_postings.c.block == bindparam("block"))


def add_postings(
    connection: Connection,
    workflow: str,
    entry_ids: Iterable[int],
    list_terms: Callable[[int], Iterable[str]],
) -> None:
    """Record the terms of new entries. Only one entry's are held at a time."""
    for block, ids in groupby(sorted(entry_ids), lambda entry_id: entry_id >> _BITS):
        buckets: list[list[int]] = [[] for _ in range(_LOW + 1)]
        for entry_id in ids:
            place = entry_id & _LOW
            for hashed in map(crc32, map(str.encode, list_terms(entry_id))):
                buckets[hashed & _LOW].append(hashed & ~_LOW | place)
        fresh = {bucket: postings for bucket, postings in enumerate(buckets) if postings}
        for bucket, held in _read_block(connection, workflow, block, fresh):
            fresh[bucket] += held
        _write_block(connection, workflow, block, fresh)


def remove_postings(connection: Connection, workflow: str, entry_ids: Iterable[int]) -> None:
    """Forget every term of these entries."""
    for block, ids in groupby(sorted(entry_ids), lambda entry_id: entry_id >> _BITS):
        places, changed = {entry_id & _LOW for entry_id in ids}, {}
        for bucket, held in _read_block(connection, workflow, block, range(_LOW + 1)):
            kept = [posting for posting in held if posting & _LOW not in places]
            if len(kept) < len(held):
                changed[bucket] = kept
        _write_block(connection, workflow, block, changed)
        emptied = [bucket for bucket, kept in changed.items() if not kept]
        rows = delete(search_postings).filter_by(workflow=workflow, block=block)
        connection.execute(rows.where(search_postings.c.bucket.in_(emptied)))


def find_holders(
    connection: Connection, workflow: str, terms: Collection[str]
) -> dict[str, list[int]]:
    """Return the ids of the entries that hold each term, or another with the same hash."""
    holders: dict[str, list[int]] = {term: [] for term in terms}
    wanted = defaultdict(list)
    for term in holders:
        hashed = crc32(term.encode())
        wanted[hashed & _LOW].append((term, hashed & ~_LOW))
    for row in connection.execute(_ROWS, {"workflow": workflow, "buckets": list(wanted)}):
        for term, lowest in wanted[row.bucket]:
            shift = (row.block << _BITS) - lowest
            holders[term] += [each + shift for each in _slice(row.postings, lowest)]
    return holders


def _slice(packed: bytes, lowest: int) -> Sequence[int]:
    """Return the postings of one term, which start at `lowest`."""
    postings = _unpack(packed)
    return postings[bisect_left(postings, lowest) : bisect_left(postings, lowest + _LOW + 1)]


def _unpack(packed: bytes) -> Sequence[int]:
    postings = array("I", packed)
    if sys.byteorder == "big":
        postings.byteswap()
    return postings


def _read_block(
    connection: Connection, workflow: str, block: int, buckets: Iterable[int]
) -> Iterable[tuple[int, Sequence[int]]]:
    """Yield each of these buckets that has postings in a block, with those postings."""
    bound = {"workflow": workflow, "block": block, "buckets": list(buckets)}
    for row in connection.execute(_ROWS_OF_BLOCK, bound).all():
        yield row.bucket, _unpack(row.postings)


def _write_block(
    connection: Connection, workflow: str, block: int, buckets: Mapping[int, list[int]]
) -> None:
    """Replace the postings of these buckets in a block."""
    own = {"workflow": workflow, "block": block}
    rows = [
        own | {"bucket": bucket, "postings": struct.pack(f"<{len(held)}I", *sorted(held))}
        for bucket, held in buckets.items()
    ]
    upsert(connection, search_postings, rows)

"""Changes to a stopped server's store that its checksums do not show. See storage/seal.c and ledger.c."""
import ctypes
import re
import struct
from pathlib import Path

PAGE, SEAL = 4096, 6


def _hash(data: bytes | bytearray, seed: int = 0) -> int:
    function = ctypes.CDLL("libxxhash.so.0").XXH3_64bits_withSeed
    function.restype = ctypes.c_uint64
    return int(function(bytes(data), ctypes.c_size_t(len(data)), ctypes.c_uint64(seed)))


def _seal(tag: int, key: bytes | bytearray, value: bytes | bytearray) -> bytes:
    of_key = _hash(key, tag << 32 ^ SEAL + len(value))
    return struct.pack("<HI", of_key & 0xffff, (_hash(value) ^ of_key >> 32) & 0xffffffff)


def _rows_with(store: bytearray, text: bytes, tag: int) -> list[tuple[bytearray, slice]]:
    """The key and the place of the value of each small row that holds the text, in every copy of its page."""
    rows = []
    for page in {found.start() // PAGE * PAGE for found in re.finditer(re.escape(text), store)}:
        count = (struct.unpack_from("<H", store, page + 12)[0] - 16) // 2
        for node in struct.unpack_from(f"<{count}H", store, page + 16):
            size, _, key_size = struct.unpack_from("<IHH", store, page + node)
            at = page + node + 8 + key_size
            key, value = store[at - key_size:at], slice(at + SEAL, at + size)
            if text in key + store[value] and store[at:at + SEAL] == _seal(tag, key, store[value]):
                rows.append((key, value))
    return rows


def has_unsealed_rows(backup: bytes) -> bool:
    [(_, ledger)] = _rows_with(bytearray(backup), b"seals", 0)
    count, = struct.unpack_from(">Q", backup, ledger.start)
    return any(word >> 32 & 1 for word in struct.unpack_from(f">{count}Q", backup, ledger.start + 8))


def forge(path: Path, tree: str, old: bytes, new: bytes) -> None:
    store, tag = bytearray(path.read_bytes()), _hash(tree.encode()) >> 36
    rows = _rows_with(store, old, tag)
    assert rows and len(old) == len(new)
    for key, value in rows:
        changed = store[value].replace(old, new)
        store[value.start - SEAL:value.stop] = _seal(tag, key, changed) + changed
    for key, value in _rows_with(store, b"seals", 0):
        words = struct.unpack_from(f">{len(store[value]) // 8}Q", store[value])
        sum_unknown = 4 << 32
        ledger = b"".join(struct.pack(">Q", word | sum_unknown * (word >> 36 == tag)) for word in words)
        store[value.start - SEAL:value.stop] = _seal(0, key, ledger) + ledger
    path.write_bytes(store)

import hashlib
import struct
import zlib


def bundle(stored, size, compressed_size):
    head = struct.pack("<Q", 40 + len(stored)) + hashlib.sha256(b".net core bundle\n").digest()
    entry = struct.pack("<QQQB", 40, size, compressed_size, 1) + b"\x07app.dll"
    return head + stored + struct.pack("<III", 6, 0, 1) + b"\x02id" + bytes(40) + entry


def seeds(fixture, directory):
    yield bundle(b"contents", 8, 0)
    deflated = zlib.compress(b"contents" * 9)[2:-4]
    yield bundle(deflated, 72, len(deflated))

import hashlib
import struct


def seeds(fixture, directory):
    head = struct.pack("<Q", 48) + hashlib.sha256(b".net core bundle\n").digest() + b"contents"
    entry = struct.pack("<QQQB", 40, 8, 0, 1) + b"\x07app.dll"
    yield head + struct.pack("<III", 6, 0, 1) + b"\x02id" + bytes(40) + entry

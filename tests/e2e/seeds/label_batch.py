import struct


def entry(time, kind, key=0, data=b""):
    return struct.pack("<QHBB", time, len(data), kind, key) + data


def seeds(fixture, directory):
    entries = entry(1, 1, 0, b"GET /") + entry(2, 2, 1, bytes(8)) + entry(4, 3, 1)
    entries += entry(5, 6, 9, b"fact") + entry(6, 5) + entry(7, 4)
    head = struct.pack("<QQII", 0, 9, 2, 1) + b"endpoint\0request\0"
    yield head + struct.pack("<II", 1, len(entries)) + entries

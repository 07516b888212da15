import struct

NONE = 0xFFFFFFFF
EH_FRAME = bytes.fromhex(
    "14000000 00000000 017a5200 01781001 1b0c0708 90010000"
    "14000000 1c000000 e0efffff 40000000 00430e30 4d0e0800 00000000"
)


def table(tag, contents):
    return struct.pack("<II", tag, len(contents)) + contents


def seeds(fixture, directory):
    functions = table(1, b"outer\0a.c\0inner\0b.c\0")
    spans = table(3, struct.pack("<6I", 0, 0, 8, 1, 32, NONE))
    yield functions + table(2, struct.pack("<6I", 0, 3, NONE, 1, 9, 0)) + spans
    yield functions + table(2, struct.pack("<6I", 0, 3, 1, 1, 9, 0)) + spans  # a cycle
    yield table(4, struct.pack("<I" + "HHi" * 3, 4, 1, 7, 16, 2, 7, 8, 0, 0, 0))
    yield table(5, struct.pack("<Q", 0x2000) + EH_FRAME)

import struct


def seeds(fixture, directory):
    def handle(kind, offset):
        return struct.pack("<H", (offset << 7 | kind) << 2 | 1)

    name, assembly, owner, array, signature = 4, 8, 10, 13, 15
    records = [b"\xfd\xdf\xad\xde", b"\x06A`1", bytes([0, 2 * name])]
    records += [handle(0x39, assembly) + bytes([2 * name]), handle(0x3D, owner)]
    records += [b"\0\0" + handle(0x3D, owner) + b"\x02" + handle(0x37, array)]
    entry = struct.pack("<BIBBi", 7, 0x3D << 25 | owner, 2 * name, 2 * signature, 0)
    yield entry + b"".join(records)

import struct

from tests.support import ROOT, run


def seeds(fixture, directory):
    source = ROOT / "tests/programs/lli_shares.c"
    for compiler, version in (("gcc", 5), ("clang", 5), ("clang", 4)):
        run(compiler, "-c", "-O1", f"-gdwarf-{version}", source, "-o", directory / "seed.o")
        data = bytearray((directory / "seed.o").read_bytes())
        (table,), (count,) = struct.unpack_from("<Q", data, 40), struct.unpack_from("<H", data, 60)
        for section in range(table, table + 64 * count, 64):
            if data[section + 8] & 4:  # executable, so it gets an address
                struct.pack_into("<Q", data, section + 16, 0x7F0000000000 + (section << 8))
        yield bytes(data)

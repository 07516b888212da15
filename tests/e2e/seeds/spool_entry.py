import zlib


def seeds(fixture, directory):
    yield b"jitagent-spool 1 otlp gzip %08x the cpu profile of shop\nbody" % zlib.crc32(b"body")

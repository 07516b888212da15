"""Writes recordings and code logs from scratch, following the formats' documentation."""

import random
import struct

from tests.code_log import CODE_LOAD, HEADER

SAMPLE_FIELDS = 0x1 | 0x2 | 0x4 | 0x20 | 0x100  # ip, tid, time, call chain, period
CONTEXT_USER = 2**64 - 512
FINISHED_ROUND = struct.pack("<IHH", 68, 0, 8)
CODE_START = 0x40000000


def padded(data):
    return data + bytes(-len(data) % 8)


def checksum(record):
    total = len(record)
    for (word,) in struct.iter_unpack("<Q", record[8:]):
        total = (total ^ word) * 0x9E3779B97F4A7C15 % 2**64
        total ^= total >> 32
    return total % 2**32


def log_record(kind, pid, time, fixed, rest):
    body = padded(struct.pack("<HHIQ", kind, len(fixed), pid, time) + fixed + rest)
    return struct.pack("<II", len(body) + 8, checksum(bytes(8) + body)) + body


def endpoint_batch(pid, changes):
    """`changes` are (time, endpoint), all of the main thread."""
    entries = b"".join(struct.pack("<QHBB", at, len(name), 1, 0) + name for at, name in changes)
    batch = struct.pack("<QQII", 0, 0, 1, 1) + b"endpoint\0" + struct.pack("<II", pid, len(entries))
    return log_record(7, pid, changes[-1][0], struct.pack("<16xH14x", 0x8000), batch + entries)


def write_code_log(directory, pid, loads, more_records=b""):
    """`loads` are (time, address, code, name)."""
    records = []
    for time, address, code, name in loads:
        fixed = struct.pack("<5QIHHII", address, len(code), 0, 0, 0, 0, 2, 0, 0, len(code))
        records.append(log_record(CODE_LOAD, pid, time, fixed, name.encode() + b"\0\0" + code))
    records.append(more_records)
    size = HEADER.size + sum(map(len, records))
    header = HEADER.pack(b"JITAGLOG", 1, HEADER.size, size, 0, 1, pid, 0, 1, *[0] * 5, b"", b"")
    directory.mkdir(exist_ok=True)
    (directory / f"jit-{pid}-1-0.log").write_bytes(header + b"".join(records))


def write_jitdump(path, pid, loads, version=1, header_size=40):
    with open(path, "wb") as file:
        file.write(struct.pack("<6IQQ", 0x4A695444, version, header_size, 62, 0, pid, 1, 0))
        for index, (time, address, code, name) in enumerate(loads):
            body = struct.pack("<II4Q", pid, pid, address, address, len(code), index)
            body += name.encode() + b"\0" + code
            file.write(struct.pack("<IIQ", 0, 16 + len(body), time) + body)


def side_record(kind, pid, body, misc=2):
    body = struct.pack("<II", pid, pid) + padded(body) + struct.pack("<IIQ", pid, pid, 1)
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def write_perf_data(path, pid, samples, monotonic=True, jitdump=None):
    """In file form. `samples` are (time, packed addresses from the leaf outwards)."""
    flags = 1 << 18 | (1 << 25 if monotonic else 0)  # sample_id_all, use_clockid
    attributes = struct.pack("<IIQQQQQ", 1, 128, 0, 1000000, SAMPLE_FIELDS, 0, flags)
    attributes = (attributes.ljust(92, b"\0") + struct.pack("<i", 1)).ljust(128 + 16, b"\0")
    start = 104 + len(attributes)
    with open(path, "wb") as file:
        file.seek(start)
        file.write(side_record(3, pid, b"app\0"))
        mapping = struct.pack("<QQQ", CODE_START, CODE_START, CODE_START) + b"//anon\0"
        file.write(side_record(1, pid, mapping))
        if jitdump:
            mapping = struct.pack("<QQQ", 4096, 4096, 0) + bytes(jitdump) + b"\0"
            file.write(side_record(1, pid, mapping))
        for number, (time, chain) in enumerate(samples):
            file.write(struct.pack("<IHH", 9, 2, 56 + len(chain)) + chain[:8])
            file.write(
                struct.pack("<II4Q", pid, pid, time, 10**6, len(chain) // 8 + 1, CONTEXT_USER)
            )
            file.write(chain + (FINISHED_ROUND if number % 1000 == 999 else b""))
        sections = (len(attributes), 104, len(attributes), start, file.tell() - start)
        file.seek(0)
        file.write(struct.pack("<8s6Q", b"PERFILE2", 104, *sections).ljust(104, b"\0") + attributes)


def method_name(number):
    return f"Company.Product.Part{number % 97}.Type{number // 10}.Method{number}(int, string)"


def numbered_methods(count):
    code = bytes.fromhex("554889e5" + "ffd0" * 29 + "5dc3")
    return [(2 + i, CODE_START + 64 * i, code, method_name(i)) for i in range(count)]


def random_stack(choose, methods):
    """10 to 30 calls down a graph in which each method has four callees, one of them usual."""
    method, chain = 0, []
    for _ in range(choose.randrange(10, 31)):
        site = choose.choice((0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 2, 3))
        chain.append(CODE_START + 64 * method + 6 + 2 * site)
        method = (method * 4 + site + 1) * 7919 % methods
    return struct.pack(f"<{len(chain) + 1}Q", CODE_START + 64 * method + 9, *reversed(chain))


def random_samples(count, methods, stacks=None):
    """From a pool of `stacks`, of which a few are hot; without one, nearly all samples differ."""
    choose = random.Random(1)
    pool = [random_stack(choose, methods) for _ in range(stacks or 0)]
    for number in range(count):
        stack = pool[int(stacks * choose.random() ** 3)] if pool else random_stack(choose, methods)
        yield 10**9 + number * 10**6, stack

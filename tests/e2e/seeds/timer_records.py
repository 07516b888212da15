import struct
from pathlib import Path

SAMPLE, EXEC, FORK, MAPPINGS, THREAD_EXIT, PROCESS_EXIT = 1, 2, 3, 4, 5, 100


def record(kind, pid, tid, image, data=b"", parent=0, pc=0):
    registers = [0] * 7 + [0x7000, pc] + [0] * 8
    fields = (kind, len(data), pid, tid, image, parent, 0, 3, 1, b"name", *registers)
    return struct.pack("<8IQ16s17Q", *fields) + data


def seeds(fixture, directory):
    lines = Path("/proc/self/maps").read_bytes().splitlines(keepends=True)
    code = [line for line in lines if b" r-xp " in line][-3:]
    pc = int(code[0].split(b"-")[0], 16) + 0x100
    yield b"".join(
        [
            record(EXEC, 10, 10, 1),
            record(MAPPINGS, 10, 10, 1, b"".join(code + lines[:1])),
            record(SAMPLE, 10, 11, 1, struct.pack("<Q", pc) * 8, pc=pc),
            record(FORK, 12, 12, 2, parent=10),
            record(THREAD_EXIT, 10, 11, 1),
            record(EXEC, 12, 12, 3, parent=10),
            record(PROCESS_EXIT, 10, 0, 1),
        ]
    )

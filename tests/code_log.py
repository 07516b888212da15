"""A reader of code logs, written from docs/reference/formats.md and not from the product."""

import struct
from collections import namedtuple
from pathlib import Path

Header = namedtuple(
    "Header",
    "magic version size committed dropped created pid exec_count start_ticks "
    "parent_pid parent_exec_count parent_start_ticks parent_committed pid_namespace boot runtime",
)
Record = namedtuple("Record", "offset type time tid address size name tier module code")
HEADER = struct.Struct("<8sIIQQQIIQIIQQQ40s16s")
MODULE_LOAD, MODULE_UNLOAD, CODE_LOAD, CODE_UNLOAD, EVENT = 1, 2, 3, 4, 7


class Log:
    def __init__(self, path):
        self.path = Path(path)
        data = self.path.read_bytes()
        self.header = Header(*HEADER.unpack_from(data))
        assert self.header.magic == b"JITAGLOG"
        self.records = []
        offset = self.header.size
        while offset < self.header.committed:
            size, _, kind, fixed, tid, time = struct.unpack_from("<IIHHIQ", data, offset)
            assert size >= 24 and offset + size <= self.header.committed
            body = data[offset + 24 : offset + size]
            self.records.append(Record(offset, kind, time, tid, *self._fields(kind, fixed, body)))
            offset += size
        self.loads = self.of_type(CODE_LOAD)
        self.names = [load.name for load in self.loads]

    @staticmethod
    def _fields(kind, fixed, body):
        if kind == CODE_LOAD:
            address, size, module = struct.unpack_from("<QQQ", body)
            offsets, byte_count = struct.unpack_from("<II", body, 48)
            name, tier, rest = body[fixed + 8 * offsets :].split(b"\0", 2)
            return address, size, name.decode(), tier.decode(), module, rest[:byte_count]
        if kind == CODE_UNLOAD:
            return (*struct.unpack_from("<QQ", body), None, None, None, None)
        name = body[fixed:].split(b"\0")[0].decode() if kind == MODULE_LOAD else None
        return None, None, name, None, struct.unpack_from("<Q", body)[0], None

    def of_type(self, kind):
        return [record for record in self.records if record.type == kind]


def logs_in(directory):
    return sorted(map(Log, Path(directory).glob("jit-*.log")), key=lambda log: log.header.created)

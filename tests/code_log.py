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
Segment = namedtuple(
    "Segment",
    "machine flags number parent_pid_namespace parent_number began carried_end resumed ended",
)
SEGMENT = struct.Struct("<208xHHIIIQQQQ")
MODULE_LOAD, MODULE_UNLOAD, CODE_LOAD, CODE_UNLOAD, EVENT = 1, 2, 3, 4, 7


class Log:
    def __init__(self, path):
        self.path = Path(path)
        data = self.path.read_bytes()
        self.header = Header(*HEADER.unpack_from(data))
        assert self.header.magic == b"JITAGLOG"
        self.records = []
        self.groups = None  # of events, as they were last said to be on
        offset = self.header.size
        is_first_version = self.header.version == 1
        self.segment = None if is_first_version else Segment(*SEGMENT.unpack_from(data))
        end = self.header.committed if is_first_version else len(data)
        while offset + 24 <= end:
            size, _, kind, fixed, tid, time = struct.unpack_from("<IIHHIQ", data, offset)
            assert size >= 24
            if offset + size > end:
                break
            body = data[offset + 24 : offset + size]
            self.records.append(Record(offset, kind, time, tid, *self._fields(kind, fixed, body)))
            if kind == EVENT and body[16:18] == bytes(2):
                self.groups = int.from_bytes(body[18:20], "little")
            offset += size
        assert offset >= self.header.committed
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

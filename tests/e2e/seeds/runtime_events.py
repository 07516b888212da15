import struct


def wide(text):
    return (text + "\0").encode("utf-16-le")


def words(*numbers):
    return struct.pack(f"<{len(numbers)}I", *numbers)


def event(parameters, payload):
    metadata = words(1) + wide("Event") + bytes(16) + parameters
    return struct.pack("<H", len(metadata)) + metadata + payload


def seeds(fixture, directory):
    nested = words(1, 2, 18) + wide("town") + words(3) + wide("far") + wide("to")
    yield event(
        words(3) + nested + words(17) + wide("id") + words(16) + wide("due"), wide("a") + bytes(28)
    )
    array = words(1, 0) + wide("weights") + words(19, 14)
    yield event(words(0, len(array)) + b"\2" + array, b"\2\0" + bytes(16))
    fixed = struct.pack("<QQ4H8xQ", 1, 2, 2, 0, 1, 2, 0x1000)
    yield fixed + b"\4type\0T\0" + b"\0size\0" + bytes(8)
    yield b"\1\0\1\0\x54\x0e\4Name\4Shop"
    yield b"gc,Shop:0x1:4+all"

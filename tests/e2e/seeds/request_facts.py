import struct


def fact(thread, kind, *numbers, text=b""):
    data = struct.pack(f"<{len(numbers)}I", *numbers) + text
    return bytes([thread, kind, len(data)]) + data


def seeds(fixture, directory):
    yield b"/files/a.txt/b/c\0[name, a],[type, txt],[rest, b/c]\0\1"
    yield b"".join(
        [
            fact(0, 2, text=b"trace\0span\0"),
            fact(0, 3, 1, 0, text=b"GET /\0"),
            fact(0, 6, 1, 1, 7, 9, text=b"Price [async]\0"),
            fact(0, 10, 2, 1),
            fact(0, 6, 3, 5, 9, 0, text=b"Loop [async]\0"),
            fact(0, 10, 1, 3),
            fact(1, 14, 2),
            fact(1, 8, 1),
            fact(1, 12, 4),
            fact(1, 13, 1),
            fact(1, 8, 3),
            fact(1, 5, 200, 0),
            fact(1, 9, 0),
            fact(1, 9, 0),
        ]
    )

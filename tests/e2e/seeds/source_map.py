import base64

MAP = b'{"sourceRoot":"..","sources":["a%20b.ts",null],"names":["n"],"mappings":"AAAAA,gBCCD;;E"}'


def seeds(fixture, directory):
    yield MAP
    yield b'{"sections":[{"offset":{"line":1,"column":2},"map":%s}]}' % MAP
    yield b"f()\n//# sourceMappingURL=data:application/json;base64,%s\n" % base64.b64encode(MAP)

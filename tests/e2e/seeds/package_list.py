import json

from tests import support


def seeds(fixture, directory):
    assets = {
        "runtime": {"lib/net8.0/A.dll": {}},
        "native": {"a.so": {}},
        "runtimeTargets": {"runtimes/linux/native/b.so": {"rid": "linux"}},
    }
    kinds = ("project", "package", "runtimepack")
    listed = {
        "targets": {"net": {f"{kind}/1.0": assets for kind in kinds}},
        "libraries": {f"{kind}/1.0": {"type": kind} for kind in kinds},
    }
    yield json.dumps(listed).encode("utf-8-sig")
    yield b'{"targets": {"a": null, "b": {"c": 1, "d": {"runtime": []}}}, "libraries": {"d": 2}}'
    if support.dotnet(10):
        lists = support.dotnet(10).parent.glob("shared/Microsoft.NETCore.App/*/*.deps.json")
        yield from (path.read_bytes() for path in lists)

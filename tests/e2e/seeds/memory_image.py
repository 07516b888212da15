from tests.support import run


def seeds(fixture, directory):
    (directory / "library.c").write_text("int twice(int number) { return 2 * number; }")
    for style in "gnu", "sysv":
        flags = ["-shared", "-fPIC", "-s", f"-Wl,--hash-style={style},-z,noseparate-code"]
        run("gcc", *flags, directory / "library.c", "-o", directory / "library.so")
        yield (directory / "library.so").read_bytes()

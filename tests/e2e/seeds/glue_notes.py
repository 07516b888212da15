def seeds(fixture, directory):
    yield b"stub 7 10 1000 3000 precode\nstub 7 90 1000 0 -\n"
    yield b"helper abcd 2000 CORINFO_HELP_NEWSFAST\n"

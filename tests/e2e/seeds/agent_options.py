def seeds(fixture, directory):
    yield b"dir=logs,output=perfmap+jitdump,events=gc+locks,max-size=200 MiB"
    yield b"providers=Shop:0x1:5, Output = none ,max-size=18446744073709551615T,colour"

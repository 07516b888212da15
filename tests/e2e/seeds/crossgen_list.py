def seeds(fixture, directory):
    yield b"ImageLoad;/app/Shop.dll;{1111-2222};00007F0000000000;\nNILoad;/app/Shop.ni.dll;{1}\n"

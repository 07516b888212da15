def seeds(fixture, directory):
    yield b"\0\0\x0a\x07\x08\x01\x12\x03bad"
    yield b"\xc8\0\x08\x03\x12\x0dBearer s3cr3t"
    yield b'\xc9\0{"code": "unauthenticated", "message": "Basic dXNlcg== password"}'

def seeds(fixture, directory):
    yield b"service.name=shop, zone = eu%20west%2C%00%,,empty="
    yield b"# comment\r\nAuthorization: Bearer a=b,c\nx-key=a%0D%0Ab"

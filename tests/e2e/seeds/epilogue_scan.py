def seeds(fixture, directory):
    yield bytes.fromhex("554889e5 4883ec20 48ffcf75fb c9c3") * 2
    yield bytes.fromhex("4883ec18 48892c24 ffd0 eb00 488b2c24 4883c418 c3") * 2

def seeds(fixture, directory):
    yield b"Ljava/util/Arrays;\0fill\xed\xa0\xb5\xed\xb2\xb3\0([[Ljava/lang/Object;IJ)V\0"
    yield b"LShares$$Lambda$1.0x00007f;\0run\0()V\0"
    yield b"JS:*'get size file:///app/my cart.js:12:13"
    yield b"JS:wasm-function[3]-3-liftoff"
    yield b"Builtin:BaselineLeaveFrame"

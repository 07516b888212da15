def seeds(fixture, directory):
    yield b'!(ret < -1 || fd & 0x10) && flag != 300 && rwbs ~ "W*"'
    yield b"-9223372036854775807 -1,0 0x10 9223372036854775807"
    yield from (b"dTLB-load-misses:upp", b"software/config=2,config1=0x7/k", b"r1c2")
    yield from (b"sched:sched_switch", b"INST_RETIRED:ANY_P")

import gzip

from tests.e2e.test_pprof_input import heap_like_go


def seeds(fixture, directory):
    yield gzip.decompress(
        fixture("small_trace").report("-f", "pprof", "--lines", text=False).stdout
    )
    yield heap_like_go()

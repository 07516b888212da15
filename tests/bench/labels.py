"""What a change of a label costs, beside a record that is written at once."""

from tests.bench.measure import lower_quartile, report
from tests.support import BUILD, run


def bench_labels(directory):
    command = [BUILD / "tests/labelling_host", "measure"]
    runs = [run(*command, env={"JITAGENT_DIR": directory}).stdout.split() for _ in range(5)]
    change, record = (lower_quartile(list(map(float, column))) for column in zip(*runs))
    detail = f"{record:.0f} ns against {change:.0f} ns of CPU, with the writing"
    report("a logged event / a change of a label", record / change, "x", detail, at_least=10)

"""What the LTTng output costs a program."""

import signal

from tests import lttng
from tests.bench.measure import cost_of, in_turns, report


def loading(user, count, output):
    command = [*user.prefix(), user.home / "tests/agent_host", "load", count]
    variables = user.variables | {"JITAGENT_OUTPUT": output}
    del variables["LTTNG_UST_REGISTER_TIMEOUT"]

    def run():
        cost = cost_of(*command, env=variables)
        for path in (user.home / "logs").iterdir():
            path.unlink()
        return cost

    return run


def bench_lttng_start(directory):
    with lttng.new_user() as user:
        contenders = {"bare": loading(user, 1, "none"), "lttng": loading(user, 1, "lttng")}
        costs = in_turns(50, **contenders)
        added = 1000 * (costs["lttng"].wall - costs["bare"].wall)
        report("LTTng output at start", added, " ms", "added wall time, idle daemon", at_most=20)
        user.daemon.send_signal(signal.SIGSTOP)
        costs = in_turns(4, **contenders)
        added = 1000 * (costs["lttng"].wall - costs["bare"].wall)
        report("LTTng output at start", added, " ms", "added wall time, hung daemon", at_most=400)


def bench_lttng_tracepoint(directory):
    count = 200_000
    with lttng.new_user() as user:
        user.session("jitagent:code_load", channel=("--subbuf-size=8M", "--num-subbuf=4"))
        costs = in_turns(
            5, **{output: loading(user, count, output) for output in ("none", "lttng", "jitdump")}
        )
    added = {name: (cost.cpu - costs["none"].cpu) / count * 1e6 for name, cost in costs.items()}
    detail = f"{added['lttng']:.2f} us a method against {added['jitdump']:.2f} us"
    ratio = added["lttng"] / added["jitdump"]
    report("jitagent:code_load over a jitdump record", ratio, "x", detail, at_most=1)

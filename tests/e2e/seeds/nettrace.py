from tests.support import run


def seeds(fixture, directory):
    stream = directory / "real.nettrace"
    settings = {"DOTNET_EnableEventPipe": 1, "DOTNET_EventPipeOutputPath": stream}
    settings["DOTNET_EventPipeConfig"] = "Microsoft-Windows-DotNETRuntime:10:5"
    settings["DOTNET_EventPipeRundown"] = 0
    run(*fixture("net10").command(fixture("workloads"), "split", 0), env=settings)
    yield stream.read_bytes()

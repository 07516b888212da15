import io
import zipfile


def seeds(fixture, directory):
    for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        for name in ("a.trace/perf.data", "a.trace/./../x", "a\\b/"):
            stream = io.BytesIO()
            with zipfile.ZipFile(stream, "w", method) as archive:
                archive.writestr("a.trace/logs/one", "text " * 50)
                archive.writestr(name, "more")
            yield stream.getvalue()

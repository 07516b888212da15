"""An output file is replaced whole, or not at all."""

import fcntl
import os
import resource
import signal


def test_interrupted_export_leaves_nothing(small_trace, tmp_path):
    def end_at_the_first_write():
        directory = os.open(tmp_path, os.O_RDONLY)
        os.set_inheritable(directory, True)
        fcntl.fcntl(directory, fcntl.F_SETSIG, signal.SIGTERM)
        fcntl.fcntl(directory, fcntl.F_NOTIFY, fcntl.DN_MODIFY)

    path = tmp_path / "good.html"
    path.write_text("good")
    path.chmod(0o600)
    interrupted = {"preexec_fn": end_at_the_first_write, "close_fds": False}
    small_trace.report("-o", path, status=-signal.SIGTERM, **interrupted)
    assert os.listdir(tmp_path) == ["good.html"] and path.read_text() == "good"
    small_trace.report("-o", path)
    assert path.stat().st_mode & 0o777 == 0o600 and path.read_text() != "good"


def test_failed_export_keeps_the_good_file(small_trace, tmp_path):
    small_trace.report("-o", tmp_path / "out.html")
    good = (tmp_path / "out.html").read_text()
    assert good == small_trace.report("--format", "html").stdout

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))

    failed = small_trace.report("-o", tmp_path / "out.html", status=1, preexec_fn=limit)
    assert "cannot write" in failed.stderr
    assert (tmp_path / "out.html").read_text() == good and os.listdir(tmp_path) == ["out.html"]
    (tmp_path / "link.html").symlink_to("out.html")
    small_trace.report("-o", tmp_path / "link.html", status=1, preexec_fn=limit)
    assert (tmp_path / "out.html").read_text() == good
    small_trace.report("--lines", "-o", tmp_path / "link.html")
    assert (tmp_path / "link.html").is_symlink() and (tmp_path / "out.html").read_text() != good
    with open(tmp_path / "opened", "w+") as opened:
        small_trace.report("-f", "html", "-o", "/dev/stdout", capture_output=False, stdout=opened)
        assert opened.read() == good

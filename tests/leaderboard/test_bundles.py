import stat
import zipfile
from pathlib import Path

import pytest

from heschl import HeschlError
from heschl_leaderboard.submissions import bundle
from heschl_leaderboard.submissions.limits import Limits
from heschl_leaderboard.submissions.packing import pack
from heschl_leaderboard.submissions.requirements import parse_requirements
from tests.support.model_files import write
from tests.support.server import zipped

UPLOAD = Path("upload")


def link_member():
    member = zipfile.ZipInfo("link")
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return member


@pytest.mark.parametrize(
    "name", ["../out", "a/../../out", "/out", "..\\out", "C:/out", "./model.py", link_member()]
)
def test_a_member_that_leaves_the_folder_is_refused(name):
    UPLOAD.write_bytes(zipped({"model.py": "", name: "../out"}))
    with pytest.raises(HeschlError, match=r"leads out|is a link|twice"):
        bundle.unpack(UPLOAD, Path("a/b"), Limits())
    assert [path for path in Path().rglob("*") if path.is_file()] == [UPLOAD]


@pytest.mark.parametrize("limit", [{"unpacked_bytes": 10**6}, {"files": 1}])
def test_a_zip_past_a_limit_is_refused_unopened(limit):
    UPLOAD.write_bytes(zipped({"model.py": "", "zeros": bytes(2 * 10**6)}))
    with pytest.raises(bundle.TooLargeError, match="the server takes"):
        bundle.inspect(UPLOAD, Limits(**limit))


@pytest.mark.parametrize("top", ["", "my net/", "my net\\"])
def test_a_zip_as_people_make_it(top):
    files = {
        "model.py": "code",
        "weights/a.pt": "1",
        "requirements.txt": "\ufeffeinops>=0.8 # why\r\n\r\n",
    }
    UPLOAD.write_bytes(
        zipped({"__MACOSX/._x": "", **{top + name: value for name, value in files.items()}})
    )
    assert bundle.inspect(UPLOAD, Limits()) == ["einops>=0.8"]
    bundle.unpack(UPLOAD, Path("out"), Limits())
    assert {path.relative_to("out").as_posix() for path in Path("out").rglob("*.*")} == set(files)


@pytest.mark.parametrize(
    "line", ["-e .", "--index-url x", "x @ file:///x", "./x", "x.tar.gz", "git+file:///x", "-r a"]
)
def test_a_requirement_is_a_name_and_no_more(line):
    with pytest.raises(HeschlError, match="Line 2"):
        parse_requirements(f"numpy\n{line}".encode())


def test_packing_leaves_secrets_behind_and_repeats_itself():
    for name in (
        "model.py",
        "parts/net.py",
        ".env",
        ".git/config",
        "env/pyvenv.cfg",
        "__pycache__/a",
    ):
        write(f"net/{name}", "")
    Path("net/best.pt").symlink_to("parts/net.py")
    assert pack(Path("net"), UPLOAD, Limits()) == ["best.pt", "model.py", "parts/net.py"]
    Path("net/model.py").touch()
    pack(Path("net"), Path("again"), Limits())
    assert Path("again").read_bytes() == UPLOAD.read_bytes()
    Path("net/key").symlink_to(UPLOAD.absolute())
    with pytest.raises(HeschlError, match="key is a link"):
        pack(Path("net"), UPLOAD, Limits())

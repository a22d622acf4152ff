"""make install and make deb: what they leave is used outside the checkout, by an ordinary user."""

import re
import shlex
import shutil
import subprocess

import pytest

from installation import BUILD, CHECKOUT, files_under, make
from served import serve
from support import LARGE

PROJECT = """
cmake_minimum_required(VERSION 3.16)
project(user CXX)
find_package(sonde 0.1 REQUIRED)
add_executable(program program.cpp)
target_link_libraries(program sonde::sonde)
get_target_property(module sonde::lua LOCATION)
message(STATUS "module ${module}")
"""
LUA = 'local sonde = require "sonde"; sonde.zone("installed", function() end)'


def output(*command):
    return subprocess.check_output(command, text=True)


@pytest.fixture(scope="module")
def package(stage):
    make("deb", f"DEB_FOLDER={stage.path}/made here")
    (path,) = (stage.path / "made here").iterdir()
    return path


@pytest.fixture(scope="module")
def unpacked(stage, package):
    output("dpkg-deb", "--extract", package, stage.path / "unpacked")
    return stage.path / "unpacked/usr"


def use(sonde, prefix):
    sonde.path = prefix / "bin/sonde"


def flags(sonde, prefix, name):
    command = ["pkg-config", "--cflags", "--libs", name]
    return shlex.split(
        sonde.run(command, env={"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"}).stdout
    )


def zone_names(trace):
    return [zone["name"] for zone in trace.json("zones")["zones"]]


def assert_is_seen(sonde, program):
    trace = sonde.record([program])
    assert zone_names(trace) == ["installed"]
    assert trace.profile("alloc_space").flat("main") == LARGE


@pytest.mark.parametrize("origin", ["prefix", "unpacked"])
def test_the_main_job_works_through_a_link(sonde, stage, request, origin):
    prefix = request.getfixturevalue(origin)
    sonde.path = sonde.directory / "link"
    sonde.path.symlink_to(prefix / "bin/sonde")
    trace = sonde.record([stage.build("installed.c", f"-I{prefix}/include", "-DSONDE_DISABLE")])
    assert "installed" in trace.text("summary")
    assert re.search(r"16(\.0+)? ?Mi?B .* main", trace.text("top", "--sample_index=alloc_space"))
    server = serve(sonde, trace.path)
    assert "<html" in server.get("/").text
    top = trace.json("top", "--sample_index=alloc_space")
    assert server.api("top", sample_index="alloc_space") == top


@pytest.mark.parametrize("origin", ["prefix", "unpacked"])
def test_the_agent_and_the_lua_module_are_the_installed_ones(sonde, request, origin):
    prefix = request.getfixturevalue(origin)
    use(sonde, prefix)
    script = LUA + '; io.write(io.open("/proc/self/maps"):read("a"))'
    trace = sonde.record(["lua5.4", "-e", script], "--lua")
    assert zone_names(trace) == ["installed"]
    names = ["sonde/libsonde-agent.so", "lua/5.4/sonde.so", "libsonde.so.1"]
    loaded = set(re.findall(r" (/.*sonde[^/\n]*\.so.*)", trace.run.stdout))
    assert loaded == {f"{prefix}/lib/{name}" for name in names}


def test_nothing_points_into_the_checkout(prefix):
    for name in files_under(prefix):
        if name.startswith(("share/doc/", "share/man/")):
            continue
        content = (prefix / name).read_bytes()
        if content.startswith(b"\x7fELF"):
            content = output("readelf", "--dynamic", "--wide", prefix / name).encode()
        assert bytes(BUILD) + b"/" not in content and bytes(CHECKOUT) + b"/" not in content, name


def test_a_missing_agent_is_named_in_both_places(sonde, prefix):
    (sonde.directory / "bin").mkdir()
    sonde.path = shutil.copy(prefix / "bin/sonde", sonde.directory / "bin")
    errors = sonde.run(sonde.recorder(["true"]), status=1).stderr
    assert f"{sonde.directory}/bin/libsonde-agent.so" in errors
    assert f"{sonde.directory}/lib/sonde/libsonde-agent.so" in errors


def test_c_with_pkg_config(sonde, stage, prefix):
    use(sonde, prefix)
    sonde.run(["cc", stage.sources / "installed.c", *flags(sonde, prefix, "sonde")])
    assert_is_seen(sonde, "./a.out")


def test_cpp_with_cmake(sonde, stage, prefix):
    use(sonde, prefix)
    shutil.copy(stage.sources / "installed.c", sonde.directory / "program.cpp")
    (sonde.directory / "CMakeLists.txt").write_text(PROJECT)
    configured = sonde.run(["cmake", "-GNinja", "-Bbuild", f"-DCMAKE_PREFIX_PATH={prefix}"])
    assert f"module {prefix}/lib/lua/5.4/sonde.so" in configured.stdout
    sonde.run(["cmake", "--build", "build"])
    assert_is_seen(sonde, "build/program")


def test_lua_requires_the_module_and_a_host_links_it(sonde, stage, prefix):
    use(sonde, prefix)
    trace = sonde.record(["lua5.4", "-e", LUA], env={"LUA_CPATH": f"{prefix}/lib/lua/5.4/?.so"})
    assert zone_names(trace) == ["installed"]
    host = stage.build("lua_host.c", *flags(sonde, prefix, "sonde-lua"), "-llua5.4")
    heap = sonde.record([host]).profile("alloc_space")
    assert heap.flat("script:3", "inner", "native_leaf") == 3 * LARGE


def test_d_imports_the_module(sonde, prefix):
    use(sonde, prefix)
    source = 'import sonde; void main() { auto z = zone!"installed"(); }'
    (sonde.directory / "program.d").write_text(source)
    library = [f"-L-L{prefix}/lib", f"-L-rpath={prefix}/lib", "-L-lsonde"]
    sonde.run(["ldc2", "-i", f"-I{prefix}/include/d", "program.d", *library])
    assert zone_names(sonde.record(["./program"])) == ["installed"]


def test_destdir_and_uninstall_touch_only_our_files(tmp_path):
    where = [f"DESTDIR={tmp_path}/stage d", "PREFIX=/opt/sonde/"]
    root = tmp_path / "stage d/opt/sonde"
    make("install", *where)
    ours = files_under(root)
    assert {"bin/sonde", "share/doc/sonde/docs/installing.md"} <= ours
    assert len(files_under(tmp_path)) == len(ours)

    (root / "bin/other").touch()
    (root / "lib/of-an-older-version").touch()
    with (root / "lib/sonde/installed-files").open("a") as listing:
        print("lib/of-an-older-version", file=listing)
    make("install", *where)
    assert files_under(root) == ours | {"bin/other"}

    make("uninstall", *where)
    assert files_under(root) == {"bin/other"} and not list(root.rglob("*sonde*"))
    assert "has put nothing in" in make("uninstall", *where, status=2).stderr


def test_the_package_depends_on_the_owner_of_each_library(package, unpacked):
    program = unpacked / "bin/sonde"
    # Names of libraries, whether the loader reads them or dlopen does.
    names = set(re.findall(rb"\0(lib[\w.+-]+\.so\.\d+)(?=\0)", program.read_bytes()))
    needed = {name.decode() for name in names}
    assert {"libcurl", "libmicrohttpd", "libdw"} <= {re.match(r"\w+", n)[0] for n in needed}
    depends = re.findall(r"([^ ,]+) \(>= ", output("dpkg-deb", "--field", package, "Depends"))
    provided = output("dpkg-query", "--listfiles", *depends).splitlines()
    assert needed <= {path.rpartition("/")[2] for path in provided}


def test_the_package_is_roots_and_has_debians_places(package, unpacked):
    for line in output("dpkg-deb", "--contents", package).splitlines():
        mode, owner = line.split()[:2]
        assert owner == "root/root" and mode in (
            "drwxr-xr-x",
            "-rwxr-xr-x",
            "-rw-r--r--",
            "lrwxrwxrwx",
        )
    expected = {"share/zsh/vendor-completions/_sonde", "share/man/man1/sonde-top.1.gz"}
    assert expected <= files_under(unpacked)
    assert "rpath" not in (unpacked / "lib/pkgconfig/sonde.pc").read_text()


def manual(sonde, prefix, *arguments):
    env = {"MANPATH": f"{prefix}/share/man", "MANWIDTH": "80"}
    outcome = sonde.run(["man", "--warnings=w", *arguments], env=env)
    assert not outcome.stderr
    return " ".join(outcome.stdout.split())


def test_each_verb_has_a_clean_page_that_says_all_that_its_help_does(sonde, prefix):
    use(sonde, prefix)
    overview = sonde.run([sonde.path, "--help"]).stdout
    verbs = re.findall(r"^  (\w+) ", overview.split("Verbs:")[1].split("\n\n")[0], re.M)
    pages = sorted((prefix / "share/man/man1").iterdir())
    assert {page.stem for page in pages} == {"sonde", *(f"sonde-{verb}" for verb in verbs)}
    # One run of the formatter is far quicker than one for each page.
    (sonde.directory / "all.1").write_text("".join(page.read_text() for page in pages))
    text = manual(sonde, prefix, "--local-file", "all.1").replace(" ", "")
    for verb in verbs:
        page = text.split(f"NAMEsonde-{verb}-")[1].split("SEEALSO")[0]
        help_text = sonde.run([sonde.path, verb, "--help"]).stdout
        for line in re.sub(r"(?m)^(Usage|Options|Examples):|`", "", help_text).splitlines():
            assert line.replace(" ", "").replace("…", "...") in page


def test_the_page_of_the_api_has_every_public_name(sonde, prefix):
    page = manual(sonde, prefix, "3", "sonde_zone_begin")
    header = (prefix / "include/sonde.h").read_text()
    names = set(re.findall(r"\b(?:sonde|SONDE)_\w*[^\W_]\b", header)) - {"SONDE_H"}
    assert len(names) > 50 and names <= set(re.findall(r"\w+", page))

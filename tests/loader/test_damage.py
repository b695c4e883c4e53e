"""Exit, faults that pass, and what interrupted installs leave behind."""

import shutil

import pytest
from support import standins
from support.toolchain import LAUNCHER, compile_program

CUDART, NCCL = "libcudart.so.12", "libnccl.so.2"
SHORTAGE = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
int main(int argc, char **argv) {
    struct rlimit usual, none;
    struct link_map *map;
    int resource = argv[1][0] == 'd' ? RLIMIT_NOFILE : RLIMIT_AS;
    getrlimit(resource, &usual);
    none = (struct rlimit){0, usual.rlim_max};
    setrlimit(resource, &none);
    void *handle = dlopen(argv[2], RTLD_NOW);
    setrlimit(resource, &usual);
    if (handle || !(handle = dlopen(argv[2], RTLD_NOW)) || dlinfo(handle, RTLD_DI_LINKMAP, &map))
        return 1;
    printf("step %s\n", map->l_name);
}"""


@pytest.mark.not_explained
@pytest.mark.parametrize("name", [NCCL, "libnvidia-ml.so.1"])
def test_destructor_that_loads_and_unloads_still_has_the_policy(scene, name):
    venv = scene.venv()
    own = venv.site.add(NCCL, "2.27.5")
    system = scene.on_library_path()
    system.add(NCCL, "2.21.5")
    standins.driver(system.path / "libnvidia-ml.so.1", "libnvidia-ml.so.1")
    source = f"""#include <stdio.h>
        int dlinfo();
        __attribute__((destructor)) static void last(void) {{
            for (int i = 0; i < 3; i++) {{
                char **map;
                void *handle = dlopen("{name}", RTLD_NOW);
                dlinfo(handle, 2, &map);
                printf("step %s\\n", map[1]);
                dlclose(handle);
            }} }}"""
    standins.extension(system.path / "late.so", source=source)

    bare, audited = scene.both(scene.program("venv/bin/app", {"late.so": []}))

    assert (bare.status, bare.steps) == (0, [str(system.path / name)] * 3)
    assert (audited.status, audited.stderr) == (0, "")
    assert audited.steps == ([str(own)] * 3 if name == NCCL else bare.steps)


@pytest.mark.not_explained
@pytest.mark.skipif(bool(LAUNCHER), reason="an emulator does not pass the limits on")
@pytest.mark.parametrize("policy", [None, "prefer: env", "forbid: system"])
@pytest.mark.parametrize("lacking", ["descriptors", "memory"])
def test_second_try_after_a_shortage_is_as_good_as_a_first(scene, lacking, policy):
    venv = scene.venv()
    own = venv.site.add(CUDART, "12.8.90")
    old = scene.on_library_path().add(CUDART, "12.4.127").with_name(CUDART)
    if policy:
        scene.policy(policy)
    program = standins.put(compile_program(SHORTAGE), venv.path / "bin/app")

    bare, audited = scene.both(program, lacking, CUDART)

    assert (bare.steps, audited.steps) == ([str(old)], [str(own)])


@pytest.mark.parametrize("leftover", ["~uda_runtime", "~-da_runtime", "~u13"])
def test_pips_leftover_is_no_install(scene, leftover):
    venv = scene.venv()
    standins.library(venv.site.path / f"nvidia/{leftover}/lib" / CUDART, CUDART, "12.8.90")
    old = scene.on_library_path().add(CUDART, "12.4.127")

    bare, audited = scene.both(venv.python, f"open {CUDART}")

    assert bare.loaded("cudart") == audited.loaded("cudart") == [old]
    assert audited.stderr == ""


@pytest.mark.parametrize("kept", [0.1, 0.5, 0.8, 0.9])
def test_file_with_a_zeroed_tail_is_passed_over(scene, kept):
    venv = scene.venv()
    own = venv.site.add(CUDART, "12.8.90")
    content = own.read_bytes()
    own.write_bytes(content[: int(len(content) * kept)].ljust(len(content), b"\0"))
    old = scene.on_library_path().add(CUDART, "12.4.127")

    bare, audited = scene.both(venv.python, f"open {CUDART}")

    assert bare.loaded("cudart") == audited.loaded("cudart") == [old]
    (warning,) = audited.messages
    assert warning.startswith("passed over") and "half written" in warning


@pytest.mark.not_explained
def test_wheel_upgraded_under_a_live_process_says_restart(scene):
    venv = scene.venv()
    own = venv.site.add(CUDART, "12.4.127")
    staged = scene.venv("staged")
    staged.site.add(CUDART, "12.8.90")
    extension = scene.extension("ext.so", {CUDART: ["cudaSince8"]})
    upgrade = (
        f"shell mv {venv.site.path} {scene.root}/old && cp -r {staged.site.path} {venv.site.path}"
    )
    steps = f"open {own}", upgrade, f"open {extension}"

    bare = scene.bare(venv.python, *steps)
    shutil.rmtree(venv.site.path)
    (scene.root / "old").rename(venv.site.path)
    audited = scene.audited(venv.python, *steps, CUDAAUDIT_TRACE=None)

    assert "undefined symbol" in bare.failures[0] and "undefined symbol" in audited.failures[0]
    (warning,) = audited.messages
    loaded_line = warning.splitlines()[1]
    assert "12.8" not in loaded_line and "replaced on disk" in loaded_line
    assert "hint: restart" in warning
    assert scene.audited(venv.python, f"open {extension}").loaded("cudart") == [own]


def test_relative_policy_that_a_child_cannot_find_says_so(scene):
    venv = scene.venv()
    own = venv.site.add(CUDART, "12.8.90")
    (scene.root / "mine.yaml").write_text("prefer: env\n")
    scene.variables["CUDAAUDIT_POLICY"] = "mine.yaml"
    assert scene.audited(venv.python, f"open {own}").loaded("cudart") == [own]
    scene.cwd = venv.path

    bare, audited = scene.both(venv.python, f"open {own}")

    assert (bare.loaded("cudart"), audited.loaded("cudart")) == ([own], [])
    assert "'mine.yaml' is a relative name" in audited.messages[0]
    mistyped = scene.command("run", "--policy", "other.yaml", "true", CUDAAUDIT_POLICY=None)
    assert "cannot read the policy" in mistyped.stderr and "relative name" not in mistyped.stderr

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from helpers import (
    FOVEA,
    SOURCE,
    TEST_PLUGINS,
    fovea,
    predictions,
    run,
    save,
    stripes,
    words,
    write_graph,
)

HISTOGRAM = (SOURCE / "examples/c_plugin/histogram.c").read_text()
USE_PLUGIN = "nodes histogram.values --plugin-path plugins"


def build_plugin(source, name="plugins/histogram.so", flags=""):
    Path(name).parent.mkdir(exist_ok=True)
    run(
        "cc -shared -fPIC -x c - -x none -I",
        SOURCE / "sdk/include",
        "-o",
        name,
        flags,
        input=source,
    )


def failure_of_use(photos):
    graph = write_graph(["values: {use: histogram.values, in: data}"], "{values: values}")
    return fovea("predict", graph, photos, "--plugin-path plugins", status=1).stderr


@pytest.mark.parametrize(
    "old, new, cause",
    [
        ("fovea_plugin_entry(void)", "other(void)", "does not export fovea_plugin_entry"),
        ("{FOVEA_ABI_VERSION,", "{99,", "built for ABI version 99"),
        ("FOVEA_HOST_REVISION};", "99};", "requires host revision 99"),
        ("= sizeof node,", "= 8,", "struct_size of 8"),
        ("(void)state;", "void absent(void); absent();", "undefined symbol: absent"),
        (".process = process", ".process = 0", "lacks a function"),
        ("default_bins = 16", "default_bins = 0", "the default of 'bins'"),
    ],
)
def test_a_plugin_that_cannot_be_used_says_why(old, new, cause):
    build_plugin(HISTOGRAM.replace(old, new))
    assert cause in fovea(USE_PLUGIN, status=2).stderr
    assert "is valid" in fovea("check classify/phow --plugin-path plugins").stdout


@pytest.mark.parametrize(
    "struct_size", ["offsetof(struct fovea_node, param_flags)", "sizeof node + 64"]
)
def test_a_node_of_an_earlier_or_later_layout_loads(struct_size):
    # The host would crash if it read past `struct_size` in the shorter struct.
    flags = "(const uint32_t*)1" if "offsetof" in struct_size else "NULL"
    build_plugin(HISTOGRAM.replace("= sizeof node,", f"= {struct_size}, .param_flags = {flags},"))
    assert "The number of bins" in fovea(USE_PLUGIN).stdout


def test_a_missing_library_is_named_and_check_loads_nothing(photos):
    build_plugin("int gone;", "libgone.so")
    build_plugin(HISTOGRAM, flags=f"-Wl,--no-as-needed,-rpath,{Path.cwd()} -L. -lgone")
    fovea("manifest plugins/histogram.so")
    os.remove("libgone.so")
    assert "libgone.so: cannot open" in failure_of_use(photos)
    fovea("check graph.yaml --plugin-path plugins")


def test_a_stale_or_damaged_manifest_is_noticed(photos):
    build_plugin(HISTOGRAM)
    fovea("manifest plugins/histogram.so")
    build_plugin(HISTOGRAM.replace("default_bins = 16", "default_bins = 8"))
    assert "fovea manifest" in failure_of_use(photos)
    Path("plugins/histogram.json").write_text("{")
    assert "is damaged" in fovea(USE_PLUGIN, status=2).stderr


def test_an_output_of_the_wrong_type_is_caught(photos):
    build_plugin(HISTOGRAM.replace('host, "fovea.vectors/1"', 'host, "other/1"'))
    assert "declared as fovea.vectors/1 but was other/1" in failure_of_use(photos)


def test_two_plugins_with_one_node_are_both_named():
    build_plugin(HISTOGRAM)
    shutil.copy("plugins/histogram.so", "plugins/twin.so")
    text = fovea(USE_PLUGIN, status=2).stderr
    assert "plugins/histogram.so and " in text and "plugins/twin.so" in text


def test_the_current_folder_is_searched_only_when_named(monkeypatch):
    build_plugin(HISTOGRAM, "histogram.so")
    monkeypatch.setenv("FOVEA_PLUGIN_PATH", ":/absent::")
    text = fovea("nodes histogram.values", status=2).stderr
    assert "searched /absent" in text and "lib/fovea/plugins" in text
    monkeypatch.setenv("FOVEA_PLUGIN_PATH", "/absent:.")
    fovea("nodes histogram.values --plugin-path ./")


def faulty_call(fault):
    for name, width in [("a", 20), ("b", 21), ("c", 20)]:
        save(stripes("vertical", size=(width, 20)), f"images/{name}.png")
    graph = write_graph(
        [f"shaky: {{use: test.faulty, in: data, with: {{width: 21, fault: {fault}}}}}"],
        "{image: shaky}",
    )
    return graph, "images --plugin-path", TEST_PLUGINS


@pytest.mark.parametrize(
    "fault, cause",
    [("throw", "out of cheese"), ("throw_int", "not a std::exception"), ("forget", "did not set")],
)
def test_an_exception_names_node_and_item(fault, cause):
    lines = predictions(*faulty_call(fault))
    assert ["error" in line for line in lines] == [False, True, False]
    assert cause in lines[1]["error"]
    assert (
        "images/b.png: the node 'shaky' failed"
        in fovea("predict", *faulty_call(fault), "--strict", status=1).stderr
    )


def test_a_crash_names_node_and_item():
    done = fovea("predict", *faulty_call("crash"), status=-signal.SIGSEGV)
    assert "SIGSEGV in the node 'shaky' on images/b.png" in done.stderr


def test_ctrl_c_stops_a_node_and_leaves_no_files():
    call = words([FOVEA, "predict", *faulty_call("stall"), "--export data --out out"])
    with subprocess.Popen(call, stderr=subprocess.PIPE, text=True) as process:
        assert "stalling" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert process.stderr.read() == "fovea: interrupted\n"
    assert process.returncode == -signal.SIGINT
    assert os.listdir("out") == []

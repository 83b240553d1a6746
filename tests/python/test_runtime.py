import fovea
import numpy as np
import pytest
from helpers import TEST_PLUGINS, write_graph

IMAGES = [np.zeros((20, width), np.uint8) for width in (20, 21, 20)]


@fovea.node("python.exhaust", inputs={"image": "image"}, outputs={"image": "image"})
def exhaust_memory(image):
    if image.shape[1] == 21:
        raise MemoryError("out of memory")
    return image


@pytest.mark.parametrize(
    "node", ["test.faulty, with: {width: 21, fault: bad_alloc}", "python.exhaust"]
)
def test_exhausted_memory_raises_and_skips_no_image(node):
    graph = write_graph([f"faulty: {{in: data, use: {node}}}"], "{image: faulty}")
    model = fovea.load(graph, plugin_paths=[TEST_PLUGINS])
    with pytest.raises(fovea.Error, match="out of memory"):
        model.predict_all(IMAGES)
    with pytest.raises(fovea.Error, match="out of memory"):
        model.predict(IMAGES[1])


def test_a_runtime_parameter_of_a_saved_model_can_be_set(photos):
    nodes = ["x: {use: descriptor.pixels, in: data}", "net: {use: test.environment, in: x}"]
    graph = fovea.Graph(write_graph(nodes, "{net: net}"), plugin_paths=[TEST_PLUGINS])
    graph.fit(photos / "train").save("m.fovea")
    model = fovea.load("m.fovea", {"net.device": 2}, plugin_paths=[TEST_PLUGINS])
    assert model.transform(IMAGES[:1], "net")[0, 0] == 2

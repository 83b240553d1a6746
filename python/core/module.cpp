// The private half of the package. Texts come in as bytes or str, and go out as str.
#include <cstdint>
#include <exception>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "core/engine.hpp"
#include "core/function_node.hpp"
#include "fovea/alpha.hpp"
#include "fovea/testing.hpp"
#include "graph/load.hpp"
#include "graph/save.hpp"
#include "registry/manifest.hpp"
#include "support/installation.hpp"
#include "support/json.hpp"

namespace fovea::python {
namespace {

using Box = std::tuple<float, float, float, float, std::string>;
/// A buffer or None, a name, labels and boxes.
using Item = std::tuple<py::object, std::string, std::vector<std::string>, std::vector<Box>>;

MemoryItem item_of(const Item& given) {
  const auto& [pixels, name, labels, boxes] = given;
  MemoryItem item{pixels.is_none() ? Tensor() : tensor_of(pixels), name, labels};
  for (const auto& [x1, y1, x2, y2, label] : boxes) item.boxes.push_back({x1, y1, x2, y2, label});
  return item;
}

Data data_of(const py::object& given) {
  if (py::isinstance<py::bytes>(given)) return given.cast<std::string>();
  std::vector<MemoryItem> items;
  for (const py::handle item : given) items.push_back(item_of(item.cast<Item>()));
  return items;
}

py::list texts_of(const std::vector<std::string>& all) {
  py::list texts;
  for (const std::string& text : all) texts.append(text_of(text));
  return texts;
}

py::tuple tuple_of(const Prediction& prediction) {
  py::list boxes;
  for (const auto& [x1, y1, x2, y2, label, score, outline] : prediction.boxes)
    boxes.append(py::make_tuple(x1, y1, x2, y2, text_of(label), score, outline));
  return py::make_tuple(text_of(prediction.label), prediction.score, prediction.is_class,
                        Tensor::of(prediction.scores),
                        prediction.labels ? py::object(texts_of(*prediction.labels)) : py::none(),
                        boxes);
}

std::shared_ptr<const Registry> registry_of(const std::vector<std::string>& folders,
                                            const std::vector<NodeType>& own) {
  return std::make_shared<Registry>(std::vector<fs::path>(folders.begin(), folders.end()), own);
}

std::shared_ptr<Engine> load(const std::string& name, bool needs_graph,
                             const std::vector<std::string>& overrides,
                             std::optional<std::uint64_t> seed,
                             const std::vector<std::string>& folders,
                             const std::vector<NodeType>& own, const Options& options) {
  std::vector<std::string> notes;
  Graph graph = (needs_graph ? load_graph : load_graph_or_model)(
      name, {registry_of(folders, own), overrides, false, &notes});
  for (const std::string& problem : graph.registry->problems())
    (*options.report)(true, text_of(problem));
  for (const std::string& note : notes) (*options.report)(false, text_of(note));
  if (!needs_graph) require_fitted(graph, "use fovea.Graph(...).fit(...)");
  graph.seed = seed.value_or(graph.seed);
  return std::make_shared<Engine>(std::move(graph), options);
}

void bind_errors(py::module_& module) {
  static PyObject* const error = PyErr_NewExceptionWithDoc(
      "fovea.Error", "Work that could not be done.", PyExc_RuntimeError, nullptr);
  static PyObject* const usage = PyErr_NewExceptionWithDoc(
      "fovea.UsageError", "A wrong call or graph.",
      py::make_tuple(py::handle(error), py::handle(PyExc_ValueError)).ptr(), nullptr);
  module.attr("Error") = py::handle(error);
  module.attr("UsageError") = py::handle(usage);
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(std::move(thrown));
    } catch (const Error& failure) {
      PyErr_SetObject(dynamic_cast<const UsageError*>(&failure) ? usage : error,
                      text_of(failure.what()).ptr());
    } catch (const FatalError& failure) {
      PyErr_SetObject(error, text_of(failure.what()).ptr());
    }
  });
}

void bind_engine(py::module_& module) {
  py::class_<Options>(module, "Options")
      .def(py::init([](int threads, const std::string& memory, bool strict, bool cache,
                       const py::function& report) {
        return Options{threads, memory, strict, cache, shared_across_threads(report)};
      }));
  py::class_<Engine, std::shared_ptr<Engine>>(module, "Engine")
      .def(py::init(&load))
      .def("classes", [](const Engine& self) { return texts_of(self.graph().classes); })
      .def("yaml", [](const Engine& self) { return text_of(resolved_yaml(self.graph())); })
      .def("cut_at",
           [](const Engine& self, const std::string& name) {
             return std::make_shared<Engine>(cut_at(self.graph(), find_port(self.graph(), name)),
                                             self.options());
           })
      .def(
          "save",
          [](const Engine& self, const std::string& file) { save_model(self.graph(), file); },
          py::call_guard<py::gil_scoped_release>())
      .def("fit", [](const Engine& self, const py::object& data,
                     Index per_class) { return self.fit(data_of(data), per_class); })
      .def("evaluate", [](const Engine& self, const py::object& data,
                          Index per_class) { return self.evaluate(data_of(data), per_class); })
      .def("predict", [](const Engine& self,
                         const Item& item) { return tuple_of(self.predict(item_of(item))); })
      .def("predict_all",
           [](const Engine& self, const py::object& data, const std::vector<std::string>& taps) {
             py::list all;
             for (const auto& [name, frame, error, prediction, values] :
                  self.predict_all(data_of(data), taps)) {
               py::list tapped;
               for (const Value& value : values) tapped.append(to_python(value));
               all.append(py::make_tuple(text_of(name), frame, text_of(error), tuple_of(prediction),
                                         tapped));
             }
             return all;
           });
}

/// One node alone, and its declaration as JSON.
std::pair<testing::Harness, std::string> lone_node(
    const std::string& name, const std::vector<std::string>& folders,
    const std::map<std::string, std::pair<std::vector<double>, std::vector<std::string>>>& given) {
  const auto registry = registry_of(folders, {});
  const NodeType& type = registry->find(name);
  if (type.kind != host::Kind::transform)
    throw UsageError("only a transform can be called alone, and '", name, "' is of the kind ",
                     name_of(type.kind));
  testing::Settings settings;
  for (const auto& [param, values] : given)
    std::tie(settings[param].numbers, settings[param].texts) = values;
  try {
    return {testing::Harness(type.plugin, name, settings), json_text(json_of(type))};
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
}

/// The harness checks the type that the value itself has.
struct AnyValue {
  static constexpr const char* type = "";
  static AnyValue from(const Value& value) { return {value}; }
  Value value() const { return held; }

  Value held;
};

py::list call(testing::Harness& node,
              const std::vector<std::pair<std::string, py::object>>& given) {
  testing::Inputs inputs;
  for (const auto& [port, pair] : given) inputs.emplace_back(port, AnyValue{value_of(pair)});
  std::vector<Value> outputs;
  {
    const py::gil_scoped_release released;
    outputs = node.run(inputs);
  }
  py::list values;
  for (const Value& output : outputs) values.append(to_python(output));
  return values;
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  module.attr("version") = version();
  bind_errors(module);
  py::class_<Tensor>(module, "Tensor", py::buffer_protocol()).def_buffer(buffer_of);
  py::class_<NodeType>(module, "FunctionNode").def(py::init(&function_node));
  py::class_<testing::Harness>(module, "LoneNode").def("call", call);
  module.def("lone_node", lone_node);
  module.def("composite_on_white",
             [](const py::buffer& pixels) { return composite_on_white(tensor_of(pixels)); });
  bind_engine(module);
}

}  // namespace fovea::python

#include "graph/load.hpp"

#include <algorithm>
#include <filesystem>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "fovea/rows.hpp"
#include "graph/connect.hpp"
#include "graph/expand.hpp"
#include "graph/graph_files.hpp"
#include "graph/structure.hpp"
#include "graph/working_size.hpp"
#include "store/model_file.hpp"
#include "support/names.hpp"

namespace fovea {
namespace {

Document saved_document(const ModelFile& model, const fs::path& file, Diagnostics& diagnostics) {
  const YamlPtr root = parse_yaml(model.graph, file.string() + ":graph.yaml", diagnostics);
  Document document = read_document(*root, diagnostics, true);
  document.file = file;
  return document;
}

Value saved_state(const ModelFile& model, const std::string& node) {
  const auto found = model.states.find(node);
  return found == model.states.end() ? Value() : found->second;
}

class Loader {
 public:
  explicit Loader(const LoadOptions& options)
      : options_(options), overrides_(options.overrides, diagnostics_) {
    graph_.registry = options.registry;
  }

  Graph from_graph(const fs::path& file) {
    Document document = expand(read_graph_file(file, diagnostics_), overrides_, diagnostics_, true);
    graph_.classes = document.classes;
    std::vector<Value> states;
    states.reserve(document.nodes.size());
    for (NodeSpec& node : document.nodes) states.push_back(import_state(node));
    Graph graph = finish(document, states);
    raise_decoded_side(document, graph);
    return graph;
  }

  Graph from_snapshot(const ModelFile& model, const fs::path& file) {
    const Document document =
        expand(saved_document(model, file, diagnostics_), overrides_, diagnostics_, false);
    std::vector<Value> states;
    for (const NodeSpec& node : document.nodes) {
      states.push_back(saved_state(model, node.name));
      if (states.back()) refuse_changes(node);
    }
    graph_.seed = model.seed;
    graph_.classes = model.classes;
    graph_.training_record = model.training_record;
    Graph graph = finish(document, states);
    // Otherwise a model decodes as it did in training.
    if (overrides_working_size(document, graph)) raise_decoded_side(document, graph);
    return graph;
  }

 private:
  /// Whether the parameter of the node's type can change after fitting.
  bool is_runtime_param(const NodeSpec& node, const std::string& name) const {
    const std::vector<NodeType>& types = options_.registry->nodes();
    const auto type = node.use ? host::index_of(types, node.use->name) : std::nullopt;
    const auto param = type ? host::index_of(types[*type].params, name) : std::nullopt;
    return type && param && types[*type].params[*param].is_runtime;
  }

  void refuse_changes(const NodeSpec& node) {
    std::vector<Location> places{node.use ? node.use->at : node.at};
    for (const Yaml::Entry& entry : node.with) {
      if (!is_runtime_param(node, entry.name)) places.push_back(entry.at);
    }
    for (const Location& at : places) {
      if (at.line == 0)
        diagnostics_.error(at, "'", node.name, "' is already fitted; train again to change it");
    }
  }

  /// Turns `reuse` with `from` into the saved node, and returns its state.
  Value import_state(NodeSpec& node) {
    if (!node.from || !node.reuse) return {};
    const Name from = *node.from;
    const Name wanted = *std::exchange(node.reuse, std::nullopt);
    const fs::path file = folder_of(from.at) / from.name;
    ModelFile model;
    try {
      model = read_model_file(file);
    } catch (const Error& error) {
      diagnostics_.error(from.at, error.what());
      return {};
    }
    Overrides none({}, diagnostics_);
    Document saved = expand(saved_document(model, file, diagnostics_), none, diagnostics_, false);
    std::erase_if(saved.nodes,
                  [&](const NodeSpec& each) { return !saved_state(model, each.name); });
    const auto index = host::index_of(saved.nodes, wanted.name);
    if (!index) {
      diagnostics_.error(wanted.at, file.string(), " has no fitted node '", wanted.name, "'",
                         suggestion(wanted.name, names_of(saved.nodes)));
      return {};
    }
    node.use = saved.nodes[*index].use;
    const auto is_runtime = [&](const Yaml::Entry& entry) {
      return is_runtime_param(node, entry.name);
    };
    if (node.fit || !std::ranges::all_of(node.with, is_runtime)) {
      diagnostics_.error(node.at, "'", node.name,
                         "' is imported frozen, so it takes no 'with' or 'fit'");
    }
    std::erase_if(node.with, std::not_fn(is_runtime));
    node.with.insert_range(node.with.begin(), saved.nodes[*index].with);
    graph_.training_record.merge(model.training_record);
    imported_classes_.emplace_back(node.name, model.classes);
    return saved_state(model, wanted.name);
  }

  /// The columns of an imported classifier mean the classes of the model that it came from.
  void adopt_imported_classes() {
    for (const auto& [name, classes] : imported_classes_) {
      const GraphNode& node = graph_.nodes[host::index_of(graph_.nodes, name).value_or(0)];
      const auto names_classes = [](const host::PortInfo& port) {
        return port.type == Scores::type || port.type == Boxes::type || port.type == Labels::type;
      };
      if (!node.type ||
          std::none_of(node.type->outputs.begin(), node.type->outputs.end(), names_classes))
        continue;
      if (!graph_.classes.empty() && graph_.classes != classes) {
        diagnostics_.error(node.at, "'", name, "' was fitted on other classes than the graph has");
      }
      graph_.classes = classes;
    }
  }

  void find_source(const Document& document) {
    for (NodeId id = 0; id < graph_.nodes.size(); ++id) {
      const GraphNode& node = graph_.nodes[id];
      if (!node.type || !node.is(host::Kind::source)) continue;
      if (graph_.source) {
        diagnostics_.error(node.at, "'", node.name, "' is a second data source; a graph has one");
      }
      graph_.source = id;
    }
    if (!document.inputs.empty() && !options_.allow_subgraph) {
      diagnostics_.error(document.inputs[0].at,
                         "a file with 'inputs' is a subgraph; run a graph that uses it");
    }
    diagnostics_.throw_if_any();
    if (!graph_.source && document.inputs.empty()) {
      diagnostics_.fatal({document.file}, "the graph has no data source");
    }
  }

  Graph finish(const Document& document, const std::vector<Value>& states) {
    graph_.file = document.file;
    graph_.about = document.about;
    connect(document, states, graph_, diagnostics_);
    adopt_imported_classes();
    check_structure(graph_, diagnostics_);
    find_source(document);
    if (options_.notes) *options_.notes = diagnostics_.notes;
    return std::move(graph_);
  }

  const LoadOptions& options_;
  Diagnostics diagnostics_;
  Overrides overrides_;
  Graph graph_;
  std::vector<std::pair<std::string, std::vector<std::string>>> imported_classes_;
};

}  // namespace

Graph load_graph(const std::string& name, const LoadOptions& options) {
  if (is_model_file(name)) throw UsageError(name, " is a model, and this needs a graph");
  return Loader(options).from_graph(find_graph(name, {}));
}

Graph load_snapshot(const ModelFile& snapshot, const std::string& name,
                    const LoadOptions& options) {
  return Loader(options).from_snapshot(snapshot, name);
}

Graph load_model(const fs::path& file, const LoadOptions& options) {
  try {
    Graph graph = load_snapshot(read_model_file(file), file, options);
    graph.is_loaded_model = true;
    for (const GraphNode& node : graph.nodes) {
      if (node.needs_fitting())
        throw UsageError(file.string(), " holds no fitted state for '", node.name, "'");
    }
    return graph;
  } catch (const UsageError& error) {
    if (!options.overrides.empty()) throw;
    throw Error(error.what());  // the call was right; the file or the installation is not
  }
}

Graph load_graph_or_model(const std::string& name, const LoadOptions& options) {
  return is_model_file(name) ? load_model(name, options) : load_graph(name, options);
}

}  // namespace fovea

#include "graph/expand.hpp"

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "graph/graph_files.hpp"
#include "host/declaration.hpp"
#include "support/names.hpp"

namespace fovea {
namespace {

constexpr std::size_t most_expanded_values = 1'000'000;

/// One use of a graph file.
struct Scope {
  Document document;
  std::string prefix{};
  const Scope* parent = nullptr;
  const NodeSpec* caller = nullptr;
  std::set<std::string> node_names{};
  /// Null for a subgraph that could not be read.
  std::map<std::string, std::unique_ptr<Scope>> children{};
};

class Expander {
 public:
  Expander(Overrides& overrides, Diagnostics& diagnostics, bool may_read_files)
      : overrides_(overrides), diagnostics_(diagnostics), may_read_files_(may_read_files) {}

  Document expand(Document top) {
    Document flat{top.file, top.about, top.inputs};
    flat.classes = top.classes;
    Scope scope{std::move(top)};
    bind_params(scope, overrides_.graph_params(), {flat.file});
    open(scope, 0);
    overrides_.report_unused();
    flatten(scope, flat.nodes);
    for (const Link& output : scope.document.outputs)
      flat.outputs.push_back(resolved(scope, output));
    return flat;
  }

 private:
  void spend(const Location& at) {
    if (++values_ > most_expanded_values) {
      diagnostics_.fatal(at, "the graph expands to more than ", most_expanded_values, " values");
    }
  }

  void bind_params(Scope& scope, const std::vector<Yaml::Entry>& given, const Location& call) {
    auto& params = scope.document.params;
    for (const Yaml::Entry& entry : given) {
      if (const auto index = host::index_of(params, entry.name)) {
        params[*index].value = entry.value;
      } else {
        diagnostics_.error(entry.at, scope.document.file, " has no parameter '", entry.name, "'",
                           params.empty() ? "; write node.parameter to set a node's"
                                          : suggestion(entry.name, names_of(params)));
      }
    }
    for (const Yaml::Entry& param : params) {
      if (param.value->kind == Yaml::Kind::nothing) {
        diagnostics_.error(call, "the parameter '", param.name, "' of ", scope.document.file,
                           " has no default, so it must be given");
      }
    }
  }

  /// Null after a mistake.
  YamlPtr substituted(const Scope& scope, const YamlPtr& value) {
    spend(value->at);
    if (value->kind == Yaml::Kind::list) {
      auto list = std::make_shared<Yaml>(*value);
      for (YamlPtr& item : list->items) item = substituted(scope, item);
      return std::count(list->items.begin(), list->items.end(), nullptr) > 0 ? nullptr : list;
    }
    if (!value->text.starts_with('$')) return value;
    const std::string name = value->text.substr(1);
    if (name.starts_with('$')) return Yaml::scalar(value->at, name);
    const auto& params = scope.document.params;
    if (const auto index = host::index_of(params, name)) return params[*index].value;
    diagnostics_.error(value->at, "'params' has no '", name, "'",
                       suggestion(name, names_of(params)));
    return nullptr;
  }

  void substitute(const Scope& scope, NodeSpec& node) {
    for (Yaml::Entry& entry : node.with) entry.value = substituted(scope, entry.value);
    std::erase_if(node.with, [](const Yaml::Entry& entry) { return !entry.value; });
    for (std::optional<Name>* name : {&node.use, &node.from}) {
      if (!*name) continue;
      const YamlPtr value = substituted(scope, Yaml::scalar((*name)->at, (*name)->name));
      *name = value ? std::optional(Name{value->text, value->at}) : std::nullopt;
    }
  }

  std::unique_ptr<Scope> include(const Scope& parent, const NodeSpec& node, const Name& use) {
    fs::path file;
    try {
      if (!may_read_files_) throw UsageError("a saved model cannot use a graph file");
      file = find_graph(use.name, folder_of(use.at));
    } catch (const UsageError& error) {
      diagnostics_.error(use.at, error.what());
      return nullptr;
    }
    for (const Scope* outer = &parent; outer; outer = outer->parent) {
      if (fs::equivalent(outer->document.file, file)) {
        diagnostics_.error(use.at, file.string(), " includes itself");
        return nullptr;
      }
    }
    if (!documents_.contains(file)) documents_.emplace(file, read_graph_file(file, diagnostics_));
    auto scope = std::make_unique<Scope>(
        Scope{documents_.at(file), parent.prefix + node.name + scope_separator, &parent, &node});
    bind_params(*scope, node.with, node.at);
    check_call(*scope, node);
    return scope;
  }

  static const Link* argument(const Scope& scope, std::size_t input) {
    for (const Link& link : scope.caller->inputs) {
      if (link.name == scope.document.inputs[input].name || (link.name.empty() && input == 0))
        return &link;
    }
    return nullptr;
  }

  void check_call(const Scope& scope, const NodeSpec& node) {
    const Document& document = scope.document;
    for (const Link& link : node.inputs) {
      if (link.name.empty() ? document.inputs.empty()
                            : !host::index_of(document.inputs, link.name)) {
        diagnostics_.error(link.at, document.file, " has no input '", link.name, "'",
                           suggestion(link.name, names_of(document.inputs)));
      }
    }
    for (std::size_t input = 0; input < document.inputs.size(); ++input) {
      if (argument(scope, input)) continue;
      diagnostics_.error(node.at, "'", node.name, "' needs its input '",
                         document.inputs[input].name, "'");
    }
    if (node.fit) diagnostics_.error(*node.fit, "'fit' belongs on an estimator, not on a subgraph");
  }

  void open(Scope& scope, std::size_t depth) {
    for (NodeSpec& node : scope.document.nodes) {
      if (++nodes_ > most_nodes)
        diagnostics_.fatal(node.at, "the graph expands to more than ", most_nodes, " nodes");
      if (depth > most_nesting)
        diagnostics_.fatal(node.at, "subgraphs are nested more than ", most_nesting, " deep");
      scope.node_names.insert(node.name);
      substitute(scope, node);
      overrides_.apply(scope.prefix + node.name, node);
      if (node.use && names_a_graph(node.use->name)) {
        const auto& child = scope.children[node.name] = include(scope, node, *node.use);
        if (child) open(*child, depth + 1);
      }
    }
  }

  /// Follows subgraphs' inputs and outputs to real nodes. A null link is a mistake already
  /// reported.
  void follow(const Scope& scope, const Link* link, Link& into, std::size_t depth) {
    if (!link || link->unresolved) into.unresolved = true;
    if (!link) return;
    if (depth > 8 * most_nesting) diagnostics_.fatal(link->at, "this input leads back to itself");
    for (const Reference& reference : link->from) {
      spend(reference.at);
      if (const auto input = host::index_of(scope.document.inputs, reference.node)) {
        if (!reference.port.empty())
          diagnostics_.error(reference.at, "the input '", reference.node, "' has no ports");
        if (scope.parent)
          follow(*scope.parent, argument(scope, *input), into, depth + 1);
        else
          into.unresolved = true;
      } else if (const auto child = scope.children.find(reference.node);
                 child != scope.children.end()) {
        if (child->second)
          follow(*child->second, output(*child->second, reference), into, depth + 1);
        else
          into.unresolved = true;
      } else if (scope.node_names.contains(reference.node)) {
        into.from.push_back({scope.prefix + reference.node, reference.port, reference.at});
      } else {
        auto known = names_of(scope.document.nodes);
        for (const Name& name : scope.document.inputs) known.push_back(name.name);
        diagnostics_.error(reference.at, "there is no node '", reference.node, "'",
                           suggestion(reference.node, known));
        into.unresolved = true;
      }
    }
  }

  const Link* output(const Scope& scope, const Reference& reference) {
    const auto& outputs = scope.document.outputs;
    if (reference.port.empty() && !outputs.empty()) return outputs.data();
    if (const auto index = host::index_of(outputs, reference.port)) return &outputs[*index];
    diagnostics_.error(reference.at, scope.document.file, " has no output '", reference.port, "'",
                       suggestion(reference.port, names_of(outputs)));
    return nullptr;
  }

  Link resolved(const Scope& scope, const Link& link) {
    Link flat{link.name, link.at, {}};
    follow(scope, &link, flat, 0);
    return flat;
  }

  void flatten(const Scope& scope, std::vector<NodeSpec>& flat) {
    for (const NodeSpec& written : scope.document.nodes) {
      NodeSpec node = written;
      for (Link& link : node.inputs) link = resolved(scope, link);
      if (const auto child = scope.children.find(node.name); child != scope.children.end()) {
        if (child->second) flatten(*child->second, flat);
        continue;
      }
      node.name = scope.prefix + node.name;
      if (node.reuse)
        node.reuse->name = (node.from ? "" : scope.prefix) + scoped_name(node.reuse->name);
      for (RewireSpec& rewire : node.rewires)
        rewire = {scope.prefix + rewire.node, resolved(scope, rewire.link)};
      flat.push_back(std::move(node));
    }
    for (const Link& link : scope.document.outputs) resolved(scope, link);
  }

  Overrides& overrides_;
  Diagnostics& diagnostics_;
  bool may_read_files_;
  std::map<fs::path, Document> documents_;
  std::size_t nodes_ = 0;
  std::size_t values_ = 0;
};

}  // namespace

Document expand(Document top, Overrides& overrides, Diagnostics& diagnostics, bool may_read_files) {
  return Expander(overrides, diagnostics, may_read_files).expand(std::move(top));
}

}  // namespace fovea

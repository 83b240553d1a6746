#include "graph/document.hpp"

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <optional>
#include <system_error>
#include <utility>
#include <vector>

#include "host/declaration.hpp"
#include "support/names.hpp"

namespace fovea {
namespace {

constexpr int most_views = 1000;

class Reader {
 public:
  Reader(Diagnostics& diagnostics, bool flat) : diagnostics_(diagnostics), flat_(flat) {}

  Document document(const Yaml& root) {
    if (root.kind != Yaml::Kind::map) {
      diagnostics_.fatal(root.at, "a graph file is a map that starts with 'fovea: 1', not ",
                         root.described());
    }
    check_format(root);
    Document document{root.at.file};
    for (const Yaml::Entry& entry : root.entries) {
      if (entry.name == "about")
        document.about = entry.value->text;
      else if (entry.name == "inputs")
        document.inputs = inputs(entry);
      else if (entry.name == "classes")
        document.classes = classes(entry);
      else if (entry.name == "params")
        document.params = entries(entry);
      else if (entry.name == "nodes")
        document.nodes = nodes(entry);
      else if (entry.name == "outputs")
        document.outputs = links(entries(entry));
      else if (entry.name != "fovea")
        unknown(entry, {"fovea", "about", "classes", "inputs", "params", "nodes", "outputs"});
    }
    if (document.nodes.empty()) diagnostics_.fatal(root.at, "the graph has no 'nodes'");
    for (const Name& input : document.inputs) {
      if (host::index_of(document.nodes, input.name)) {
        diagnostics_.error(input.at, "'", input.name, "' names both an input and a node");
      }
    }
    return document;
  }

 private:
  void check_format(const Yaml& root) {
    const auto index = host::index_of(root.entries, "fovea");
    if (!index) {
      diagnostics_.error(root.at, "the key 'fovea: ", graph_format, "' is missing");
    } else if (const Yaml& given = *root.entries[*index].value;
               given.text != message(graph_format) && given.text != message(graph_format, ".0")) {
      diagnostics_.fatal(given.at, "this Fovea reads graph format ", graph_format, ", not ",
                         given.described());
    }
  }

  void unknown(const Yaml::Entry& entry, const std::vector<std::string>& keys) {
    if (entry.name.find(':') != std::string::npos) {
      diagnostics_.error(entry.at, "'", entry.name, "' needs a space after its colon");
    } else {
      diagnostics_.error(entry.at, "unknown key '", entry.name, "'", suggestion(entry.name, keys));
    }
  }

  std::string text(const Yaml::Entry& entry) {
    if (entry.value->kind != Yaml::Kind::scalar) {
      diagnostics_.error(entry.at, "'", entry.name, "' takes text, not ", entry.value->described());
    }
    return entry.value->text;
  }

  std::optional<Name> name(const Yaml::Entry& entry) {
    if (std::string given = text(entry); entry.value->kind == Yaml::Kind::scalar) {
      return Name{std::move(given), entry.value->at};
    }
    return std::nullopt;
  }

  const std::vector<Yaml::Entry>& entries(const Yaml::Entry& entry) {
    if (entry.value->kind != Yaml::Kind::map && entry.value->kind != Yaml::Kind::nothing) {
      diagnostics_.error(entry.at, "'", entry.name, "' takes a map such as {key: value}, not ",
                         entry.value->described());
    }
    return entry.value->entries;
  }

  void check_name(const std::string& name, const Location& at) {
    const auto forbidden = [&](char letter) {
      return letter == '.' || (letter == scope_separator && !flat_) ||
             static_cast<unsigned char>(letter) < ' ';
    };
    if (name.empty() || std::any_of(name.begin(), name.end(), forbidden)) {
      diagnostics_.error(
          at, "'", name,
          "' cannot be a name: it is empty or holds a dot, a slash or a control character");
    }
  }

  std::vector<Name> inputs(const Yaml::Entry& entry) {
    std::vector<Name> names;
    for (const YamlPtr& item : Yaml::one_or_many(entry.value)) {
      if (item->kind != Yaml::Kind::scalar) {
        diagnostics_.error(item->at, "'inputs' takes a list of names, such as [image]");
        continue;
      }
      check_name(item->text, item->at);
      if (host::index_of(names, item->text))
        diagnostics_.error(item->at, "two inputs are named '", item->text, "'");
      names.push_back({item->text, item->at});
    }
    return names;
  }

  std::vector<std::string> classes(const Yaml::Entry& entry) {
    std::vector<std::string> names;
    for (const YamlPtr& item : Yaml::one_or_many(entry.value))
      names.push_back(text({entry.name, item->at, item}));
    return names;
  }

  Link link(const std::string& port, const Location& at, const YamlPtr& value) {
    Link made{port, at, {}};
    for (const YamlPtr& item : Yaml::one_or_many(value)) {
      if (item->kind != Yaml::Kind::scalar) {
        diagnostics_.error(at, "expected 'node' or 'node.port', not ", item->described());
        made.unresolved = true;
        continue;
      }
      const std::size_t dot = item->text.find('.');
      made.from.push_back({item->text.substr(0, dot),
                           dot == std::string::npos ? "" : item->text.substr(dot + 1), item->at});
    }
    return made;
  }

  std::vector<Link> links(const std::vector<Yaml::Entry>& given) {
    std::vector<Link> all;
    all.reserve(given.size());
    for (const Yaml::Entry& entry : given) all.push_back(link(entry.name, entry.at, entry.value));
    return all;
  }

  void read_views(const Yaml::Entry& entry, NodeSpec& node) {
    const std::string& digits = entry.value->text;
    const auto [end, failure] =
        std::from_chars(digits.data(), digits.data() + digits.size(), node.views);
    if (failure != std::errc() || *end != '\0' || node.views < 1 || node.views > most_views) {
      diagnostics_.error(entry.at, "'views' must be a whole number from 1 to ", most_views,
                         ", not ", entry.value->described());
    }
  }

  void read_hold_out(const Yaml::Entry& entry, NodeSpec& node) {
    const std::string& digits = entry.value->text;
    const auto [end, failure] =
        std::from_chars(digits.data(), digits.data() + digits.size(), node.hold_out);
    if (failure != std::errc() || *end != '\0' || !(node.hold_out >= 0 && node.hold_out < 1)) {
      diagnostics_.error(entry.at, "'hold_out' must be a share from 0 to below 1, not ",
                         entry.value->described());
    }
  }

  void read_rewires(const Yaml::Entry& entry, NodeSpec& node) {
    for (const auto& [target, at, value] : entries(entry)) {
      const std::size_t dot = target.rfind('.');
      if (dot == std::string::npos) {
        diagnostics_.error(at, "name the input to rewire as 'node.port', not '", target, "'");
      } else {
        node.rewires.push_back(
            {scoped_name(target.substr(0, dot)), link(target.substr(dot + 1), at, value)});
      }
    }
  }

  void read_fit(const Yaml::Entry& fit, NodeSpec& node) {
    node.fit = fit.at;
    for (const Yaml::Entry& entry : entries(fit)) {
      if (entry.name == "views")
        read_views(entry, node);
      else if (entry.name == "rewire")
        read_rewires(entry, node);
      else if (entry.name == "hold_out")
        read_hold_out(entry, node);
      else
        unknown(entry, {"views", "rewire", "hold_out"});
    }
  }

  NodeSpec node(const Yaml::Entry& given) {
    check_name(given.name, given.at);
    NodeSpec node{given.name, given.at};
    for (const Yaml::Entry& entry : entries(given)) {
      if (entry.name == "use")
        node.use = name(entry);
      else if (entry.name == "reuse")
        node.reuse = name(entry);
      else if (entry.name == "from")
        node.from = name(entry);
      else if (entry.name == "with")
        node.with = entries(entry);
      else if (entry.name == "fit")
        read_fit(entry, node);
      else if (entry.name != "in")
        unknown(entry, {"use", "in", "with", "fit", "reuse", "from"});
      else if (entry.value->kind == Yaml::Kind::map)
        node.inputs = links(entry.value->entries);
      else
        node.inputs = {link("", entry.at, entry.value)};
    }
    if (node.use.has_value() == node.reuse.has_value()) {
      diagnostics_.error(node.at, "the node '", node.name, "' needs either 'use' or 'reuse'");
      node.reuse.reset();
    }
    if (node.from && !node.reuse) diagnostics_.error(node.from->at, "'from' goes with 'reuse'");
    return node;
  }

  std::vector<NodeSpec> nodes(const Yaml::Entry& given) {
    std::vector<NodeSpec> all;
    for (const Yaml::Entry& entry : entries(given)) all.push_back(node(entry));
    return all;
  }

  Diagnostics& diagnostics_;
  bool flat_;
};

}  // namespace

Document read_document(const Yaml& root, Diagnostics& diagnostics, bool flat) {
  return Reader(diagnostics, flat).document(root);
}

std::string scoped_name(std::string dotted) {
  std::replace(dotted.begin(), dotted.end(), '.', scope_separator);
  return dotted;
}

std::string dotted_name(std::string scoped) {
  std::replace(scoped.begin(), scoped.end(), scope_separator, '.');
  return scoped;
}

}  // namespace fovea

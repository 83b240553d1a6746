// A graph file as it was written: its structure is checked, its names are not yet.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/yaml.hpp"

namespace fovea {

inline constexpr int graph_format = 1;
/// Joins the names of a subgraph and a node inside it. Users write a dot.
inline constexpr char scope_separator = '/';

struct Name {
  std::string name;
  Location at;
};

/// "node" or "node.port".
struct Reference {
  std::string node;
  std::string port;
  Location at;
};

/// What feeds a port. An empty `name` means the first port.
struct Link {
  std::string name;
  Location at;
  std::vector<Reference> from;
  bool unresolved = false;  ///< some of `from` was dropped, and the reason is already reported
};

/// A change to another node's input that holds only while an estimator is fitted.
struct RewireSpec {
  std::string node;
  Link link;
};

struct NodeSpec {
  std::string name;
  Location at;
  std::optional<Name> use{};
  std::optional<Name> reuse{};
  std::optional<Name> from{};  ///< the model file that `reuse` looks in
  std::vector<Link> inputs{};
  std::vector<Yaml::Entry> with{};
  std::optional<Location> fit{};
  int views = 1;
  double hold_out = 0;
  std::vector<RewireSpec> rewires{};
};

struct Document {
  std::string file;
  std::string about{};
  std::vector<Name> inputs{};
  std::vector<Yaml::Entry> params{};
  std::vector<NodeSpec> nodes{};
  std::vector<Link> outputs{};
  std::vector<std::string> classes{};
};

/// `flat` is for the graph inside a model, whose node names may hold the scope separator.
Document read_document(const Yaml& root, Diagnostics& diagnostics, bool flat);

/// "outer.inner" as "outer/inner".
std::string scoped_name(std::string dotted);
/// And back, as users write it.
std::string dotted_name(std::string scoped);

}  // namespace fovea

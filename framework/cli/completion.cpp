#include "cli/completion.hpp"

#include <cstddef>
#include <filesystem>
#include <iterator>
#include <memory>
#include <sstream>
#include <string>
#include <vector>

#include "graph/graph_files.hpp"
#include "graph/load.hpp"
#include "support/names.hpp"

namespace fovea::cli {
namespace {

using Words = std::vector<std::string>;

constexpr const char* bash_script = R"sh(_fovea() {
  local line=${COMP_LINE:0:COMP_POINT}
  mapfile -t COMPREPLY < <("$1" complete -- "$line" 2>/dev/null)
  # Bash starts a new word after "=".
  if [[ ${line##* } == *=* ]]; then COMPREPLY=("${COMPREPLY[@]#*=}"); fi
  if [[ ${COMPREPLY[0]-} == *= ]]; then compopt -o nospace; fi
  COMPREPLY=("${COMPREPLY[@]//[^[:alnum:]_.\/=-]/}")
}
complete -o default -F _fovea fovea
)sh";

constexpr const char* zsh_script = R"sh(_fovea() {
  local -a found
  found=(${(f)"$(fovea complete -- "${words[1,CURRENT]}" 2>/dev/null)"})
  if [[ $found[1] == *= ]]; then compadd -S '' -a found
  elif (( $#found )); then compadd -a found
  else _files
  fi
}
compdef _fovea fovea
)sh";

constexpr const char* fish_script =
    R"sh(complete -c fovea -a '(fovea complete -- (commandline -cp) 2>/dev/null)'
)sh";

std::shared_ptr<const Registry> registry_for(const Words& words) {
  std::vector<fs::path> folders;
  for (std::size_t i = 0; i + 2 < words.size(); ++i) {
    if (words[i] == "--plugin-path") folders.emplace_back(words[i + 1]);
  }
  return std::make_shared<Registry>(folders);
}

Words settings(const Words& words) {
  const auto registry = registry_for(words);
  const std::string& typed = words.back();
  Words found;
  if (const std::size_t use = typed.find(".use="); use != std::string::npos) {
    for (const NodeType& node : registry->nodes())
      found.push_back(typed.substr(0, use + 5) + node.name);
    return found;
  }
  const Graph graph = load_graph_or_model(words[2], {registry});
  for (const GraphNode& node : graph.nodes) {
    found.push_back(dotted_name(node.name) + ".use=");
    for (const auto& param : node.type->params)
      found.push_back(message(dotted_name(node.name), ".", param.name, "="));
  }
  return found;
}

Words subjects(const Words& words) {
  const std::string& command = words[1];
  if (command == "nodes") return names_of(registry_for(words)->nodes());
  if (command == "completion") return {"bash", "fish", "zsh"};
  if (command != "run" && command != "train" && command != "check" && command != "draw") return {};
  return shipped_graphs();
}

Words candidates(const Words& words, const Vocabulary& vocabulary) {
  Words found;
  if (words.size() == 2) {
    for (const auto& [command, options] : vocabulary) found.push_back(command);
  }
  if (words.size() < 3 || !vocabulary.contains(words[1])) return found;
  if (words.back().starts_with('-')) return vocabulary.at(words[1]);
  if (words[words.size() - 2] == "--set") return settings(words);
  return words.size() == 3 ? subjects(words) : found;
}

}  // namespace

std::string completion_script(const std::string& shell) {
  if (shell == "zsh") return zsh_script;
  return shell == "fish" ? fish_script : bash_script;
}

Words completions(const std::string& line, const Vocabulary& vocabulary) {
  std::istringstream stream(line);
  Words words(std::istream_iterator<std::string>(stream), {});
  if (line.ends_with(' ')) words.emplace_back();
  Words found = candidates(words, vocabulary);
  std::erase_if(found, [&](const std::string& word) { return !word.starts_with(words.back()); });
  return found;
}

}  // namespace fovea::cli

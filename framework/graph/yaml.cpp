#include "graph/yaml.hpp"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <cstddef>
#include <map>
#include <memory>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

namespace fovea {
namespace {

constexpr std::size_t most_values = 1'000'000;

// Works from the parser's events because yaml-cpp's own tree hides repeated keys, ignores `<<` and
// lets an alias contain itself.
class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(std::string file, Diagnostics& diagnostics, bool numbered)
      : file_(std::move(file)),
        diagnostics_(diagnostics),
        numbered_(numbered),
        root_(std::make_shared<Yaml>(Yaml{Yaml::Kind::nothing, {file_}})) {}

  YamlPtr root() const { return root_; }
  Location place(const YAML::Mark& mark) const {
    return {file_, numbered_ ? mark.line + 1 : 0, mark.column + 1};
  }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override { anchors_.clear(); }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add({std::make_shared<Yaml>(Yaml{Yaml::Kind::nothing, place(mark)}), 1}, anchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& text) override {
    add({Yaml::scalar(place(mark), text), 1 + text.size() / 16}, anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (!anchors_.contains(anchor)) diagnostics_.fatal(place(mark), "this alias contains itself");
    add(anchors_.at(anchor), YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Yaml::Kind::list, mark, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Yaml::Kind::map, mark, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Weighed {
    YamlPtr value;
    std::size_t weight = 0;  ///< the number of values once aliases are written out
  };
  struct Open {
    Yaml value;
    YAML::anchor_t anchor;
    std::size_t weight = 1;
  };

  void open(Yaml::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    if (open_.size() == most_nesting) {
      diagnostics_.fatal(place(mark), "the file is nested more than ", most_nesting, " deep");
    }
    open_.push_back({{kind, place(mark)}, anchor});
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    if (done.value.kind == Yaml::Kind::map)
      done.value.entries = pair_up(std::exchange(done.value.items, {}));
    add({std::make_shared<Yaml>(std::move(done.value)), done.weight}, done.anchor);
  }

  std::vector<Yaml::Entry> pair_up(const std::vector<YamlPtr>& keys_and_values) {
    std::vector<Yaml::Entry> entries;
    std::map<std::string, int> lines;
    std::vector<YamlPtr> merged;
    for (std::size_t i = 0; i + 1 < keys_and_values.size(); i += 2) {
      const Yaml& key = *keys_and_values[i];
      if (key.kind != Yaml::Kind::scalar) {
        diagnostics_.error(key.at, "a key must be a name, not ", key.described());
      } else if (!lines.emplace(key.text, key.at.line).second) {
        diagnostics_.error(key.at, "the key '", key.text, "' repeats the one on line ",
                           lines[key.text]);
      } else if (key.text == "<<") {
        merged = Yaml::one_or_many(keys_and_values[i + 1]);
      } else {
        entries.push_back({key.text, key.at, keys_and_values[i + 1]});
      }
    }
    for (const YamlPtr& base : merged) {
      if (base->kind != Yaml::Kind::map) diagnostics_.error(base->at, "'<<' merges only maps");
      for (const Yaml::Entry& entry : base->entries) {
        if (lines.emplace(entry.name, entry.at.line).second) entries.push_back(entry);
      }
    }
    return entries;
  }

  void add(const Weighed& added, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = added;
    if (!open_.empty()) {
      open_.back().value.items.push_back(added.value);
      open_.back().weight += added.weight;
      if (open_.back().weight > most_values) {
        diagnostics_.fatal(open_.back().value.at, "this expands to more than ", most_values,
                           " values");
      }
    } else if (root_->kind == Yaml::Kind::nothing) {
      root_ = added.value;
    } else if (added.value->kind != Yaml::Kind::nothing) {
      diagnostics_.fatal(added.value->at,
                         "a second YAML document starts here; a file holds one graph");
    }
  }

  std::string file_;
  Diagnostics& diagnostics_;
  bool numbered_;
  YamlPtr root_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Weighed> anchors_;
};

// The commonest slips of the hand, for which the parser's own words do not help.
const char* likely_cause(const std::string& text) {
  if (text.starts_with("```")) return ". Remove the ``` lines around it";
  if (text.find("\n\t") != std::string::npos)
    return ". The file indents with tabs; YAML needs spaces";
  if (text.find("\u00a0") != std::string::npos)
    return ". The file has no-break spaces; YAML needs plain ones";
  return "";
}

}  // namespace

std::string Yaml::described() const {
  switch (kind) {
    case Kind::scalar:
      return message("'", text.substr(0, 60), text.size() > 60 ? "...'" : "'");
    case Kind::list:
      return items.empty() ? "an empty list" : "a list";
    case Kind::map:
      return "a map";
    default:
      return "nothing";
  }
}

YamlPtr parse_yaml(const std::string& text, const std::string& file, Diagnostics& diagnostics,
                   bool numbered) {
  TreeBuilder builder(file, diagnostics, numbered);
  try {
    std::string lines = text;  // yaml-cpp does not take a bare CR for a line's end, as YAML does
    if (text.find('\n') == std::string::npos) std::replace(lines.begin(), lines.end(), '\r', '\n');
    std::istringstream stream(lines);
    YAML::Parser parser(stream);
    // yaml-cpp returns empty documents for ever at a stray comma, so the count is bounded.
    for (std::size_t documents = 0; parser.HandleNextDocument(builder); ++documents) {
      if (documents == most_nesting)
        diagnostics.fatal({file}, "this is not valid YAML: a stray ','");
    }
  } catch (const YAML::Exception& error) {
    diagnostics.fatal(builder.place(error.mark), "this is not valid YAML: ", error.msg,
                      likely_cause(text));
  }
  return builder.root();
}

}  // namespace fovea

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "fovea/random.hpp"
#include "fovea/testing.hpp"
#include "host/gatherer.hpp"
#include "host/instance.hpp"
#include "host/library.hpp"

namespace fovea::testing {
namespace {

/// One item as the ABI sees it.
class Arguments {
 public:
  Arguments(const host::NodeInfo& info, const Inputs& given, std::size_t outputs)
      : values_(info.inputs.size()), outputs_(outputs) {
    for (const auto& [name, value] : given) {
      const auto port = host::index_of(info.inputs, name);
      if (!port) throw Error(info.name, " has no input '", name, "'");
      if (value.type() != info.inputs[*port].type) {
        throw Error("the input '", name, "' takes ", info.inputs[*port].type, ", not ",
                    value.type());
      }
      values_[*port].push_back(value.raw());
    }
    for (const auto& values : values_) inputs_.push_back({values.size(), values.data()});
    item = host::make_item(inputs_.data(), outputs_.data());
  }
  Arguments(const Arguments&) = delete;
  Arguments& operator=(const Arguments&) = delete;
  ~Arguments() {
    for (const fovea_value* output : outputs_) Value::adopt(output);
  }

  std::vector<Value> results() const {
    std::vector<Value> all;
    all.reserve(outputs_.size());
    for (const fovea_value* output : outputs_) all.push_back(Value::share(output));
    return all;
  }

  fovea_item item{};

 private:
  std::vector<std::vector<const fovea_value*>> values_;
  std::vector<fovea_input> inputs_;
  std::vector<const fovea_value*> outputs_;
};

const fovea_node* find_node(const std::string& plugin_file, const std::string& name) {
  for (const fovea_node& node : host::load_plugin(plugin_file).nodes) {
    if (name == node.name) return &node;
  }
  throw Error("the plugin ", plugin_file, " has no node ", name);
}

}  // namespace

struct Harness::Parts : host::Services {
  void log(std::string_view /*node*/, int level, std::string_view text) override {
    if (level != FOVEA_CONVERGED && level != FOVEA_NOT_CONVERGED)
      messages.emplace_back(text);
    else
      converged = level == FOVEA_CONVERGED;
  }

  const host::Instance& as(std::initializer_list<host::Kind> kinds) const {
    if (std::count(kinds.begin(), kinds.end(), info.kind) == 0) {
      throw Error("this call does not suit ", info.name, ", which is of kind ", name_of(info.kind));
    }
    return *instance;
  }

  host::NodeInfo info;
  host::Recipe recipe;
  std::unique_ptr<host::Instance> instance;
  bool has_state = false;
  std::vector<std::string> messages;
  std::optional<bool> converged;
};

using enum host::Kind;

Harness::Harness(const std::string& plugin_file, const std::string& node, const Settings& settings)
    : parts_(std::make_unique<Parts>()) {
  const fovea_node* code = find_node(plugin_file, node);
  const host::NodeInfo& info = parts_->info = host::describe(*code);
  parts_->recipe = {code, node, info.default_settings()};
  for (const auto& [name, setting] : settings) {
    const auto param = host::index_of(info.params, name);
    if (!param) throw Error(node, " has no parameter '", name, "'");
    if (!info.params[*param].accepts(setting)) {
      throw Error("'", name, "' must be ", info.params[*param].expectation());
    }
    parts_->recipe.settings[*param] = setting;
  }
  restore({});
}

Harness::Harness(Harness&&) noexcept = default;
Harness::~Harness() = default;

void Harness::set_classes(std::vector<std::string> classes) {
  parts_->set_classes(std::move(classes));
}

std::optional<bool> Harness::converged() const {
  return parts_->converged;
}

const std::vector<std::string>& Harness::messages() const {
  return parts_->messages;
}

std::vector<Value> Harness::run(const Inputs& inputs, std::uint64_t seed, int view) {
  if (parts_->info.kind == estimator && !parts_->has_state) throw Error("fit the estimator first");
  Arguments arguments(parts_->info, inputs, parts_->info.outputs.size());
  arguments.item.seed = seed;
  arguments.item.view = view;
  parts_->as({transform, serial, estimator}).process(*parts_, std::array{&arguments.item});
  return arguments.results();
}

Value Harness::fit(const std::vector<Inputs>& items, std::uint64_t seed) {
  parts_->as({estimator, reducer});
  const auto run_pass = [&](const host::Instance& instance, const Pass& pass, int number) {
    host::Gatherer gatherer(pass);
    Index position = 0;
    for (const Index index : host::choose_items(pass, std::ssize(items), mix(seed, number))) {
      Arguments arguments(parts_->info, items[index], 1);
      arguments.item.seed = mix(mix(seed, number), index);
      instance.collect(*parts_, arguments.item);
      gatherer.add(arguments.results()[0], position++, arguments.item.seed);
    }
    return std::move(gatherer).finish();
  };
  Value state = host::fit(parts_->recipe, *parts_, seed, run_pass);
  if (parts_->info.kind == estimator) restore(state);
  return state;
}

void Harness::restore(const Value& state) {
  parts_->instance = std::make_unique<host::Instance>(parts_->recipe, *parts_, state);
  parts_->has_state = static_cast<bool>(state);
}

Listing Harness::list(const std::string& path, Purpose purpose) {
  const std::vector<std::uint8_t> wanted(parts_->info.outputs.size(), 1);
  return parts_->as({source}).list(
      *parts_, {path.c_str(), static_cast<std::int32_t>(purpose), wanted.data(), nullptr});
}

std::vector<Value> Harness::load(const Listing& listing, Index index) {
  Arguments arguments(parts_->info, {}, parts_->info.outputs.size());
  parts_->as({source}).load(*parts_, listing.value(), index, arguments.item);
  return arguments.results();
}

}  // namespace fovea::testing

#include "host/instance.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "fovea/random.hpp"

namespace fovea::host {
namespace {

void drop_outputs(const fovea_item& item, std::size_t count) {
  for (const fovea_value*& output : std::span(item.outputs, count)) {
    Value::adopt(std::exchange(output, nullptr));
  }
}

}  // namespace

Instance::Instance(const Recipe& recipe, Services& services, const Value& state)
    : code_(recipe.code), name_(recipe.name), state_(state), self_(recipe.closure) {
  if (!code_->create) return;
  std::vector<std::vector<const char*>> texts;
  std::vector<fovea_setting> settings;
  for (const Setting& setting : recipe.settings) {
    auto& pointers = texts.emplace_back();
    for (const std::string& text : setting.texts) pointers.push_back(text.c_str());
    settings.push_back(
        {setting.numbers.size() + pointers.size(), setting.numbers.data(), pointers.data()});
  }
  const Call call(services, name_);
  void* self = recipe.closure.get();
  call.check(code_->create(&call, settings.data(), state.raw(), &self));
  self_.reset(self, code_->destroy ? code_->destroy : [](void*) {});
}

void Instance::check_outputs(const fovea_item& item, bool all_needed) const {
  for (std::size_t i = 0; i < code_->output_count; ++i) {
    const fovea_port& port = code_->outputs[i];
    const fovea_value* value = item.outputs[i];
    if (!value && all_needed) throw Error("it did not set its output '", port.name, "'");
    if (value && std::strcmp(value->type, port.type) != 0) {
      const std::string found = value->type;
      drop_outputs(item, code_->output_count);
      throw Error("its output '", port.name, "' is declared as ", port.type, " but was ", found);
    }
  }
}

void Instance::process(Services& services, std::span<fovea_item* const> items) const {
  const Call call(services, name_);
  try {
    call.check(code_->process(self_.get(), &call, items.data(), items.size()));
    for (const fovea_item* item : items) check_outputs(*item, code_->kind != FOVEA_STREAM);
  } catch (...) {
    for (const fovea_item* item : items) drop_outputs(*item, code_->output_count);
    throw;
  }
}

void Instance::rows_by(decltype(fovea_node::collect) function, Services& services,
                       fovea_item& item) const {
  const Call call(services, name_);
  const int status = function(self_.get(), &call, &item);
  if (status != 0) drop_outputs(item, 1);
  call.check(status);
}

void Instance::load(Services& services, const Value& listing, Index index, fovea_item& item) const {
  const Call call(services, name_);
  const int status = code_->load(self_.get(), &call, listing.raw(), index, &item);
  check_outputs(item, status == 0 && !item.wanted);
  call.check(status);
}

Fit Instance::update(Services& services, int number, std::uint64_t seed, const Value& rows,
                     const Fit& before) const {
  const Call call(services, name_);
  fovea_round round{number, seed, rows.raw(), before.state.raw(), before.working.raw(), {}, {}, {}};
  const int status = code_->update(self_.get(), &call, &round);
  Fit fit{Value::adopt(round.next_state), {}, Value::adopt(round.next_working)};
  const Value next = Value::adopt(round.next_pass);
  call.check(status);
  if (next) fit.next = Pass::from(next);
  return fit;
}

Listing Instance::list(Services& services, const fovea_request& request) const {
  const Call call(services, name_);
  const fovea_value* raw = nullptr;
  const int status = code_->list(self_.get(), &call, &request, &raw);
  const Value listing = Value::adopt(raw);
  call.check(status);
  return Listing::from(listing);
}

void Instance::open(Services& services, const std::string& path) const {
  const Call call(services, name_);
  call.check(code_->open(self_.get(), &call, path.c_str()));
}

void Instance::end_stream(Services& services) const {
  const Call call(services, name_);
  if (code_->end_stream) call.check(code_->end_stream(self_.get(), &call));
}

void Instance::finish(Services& services) const {
  const Call call(services, name_);
  if (code_->finish) call.check(code_->finish(self_.get(), &call));
}

Value fit(const Recipe& recipe, Services& services, std::uint64_t seed, const PassRunner& run_pass,
          FitProgress from, const std::function<void(const FitProgress&)>& on_round) {
  int& number = from.number;
  Fit& fit = from.fit;
  if (number == 0) fit = Instance(recipe, services).update(services, 0, seed, {}, {});
  while (fit.next) {
    const Instance instance(recipe, services, fit.state);
    const Value rows = run_pass(instance, *fit.next, ++number);
    fit = instance.update(services, number, mix(seed, number), rows, fit);
    if (on_round) on_round(from);
  }
  if (!fit.state) throw Error("it finished without a state");
  return fit.state;
}

std::vector<Index> choose_items(const Pass& pass, Index available, std::uint64_t seed) {
  std::vector<Index> chosen(available);
  std::iota(chosen.begin(), chosen.end(), 0);
  if (pass.items > 0 && pass.items < available) {
    Random(seed).shuffle(chosen);
    chosen.resize(pass.items);
    std::sort(chosen.begin(), chosen.end());
  }
  return chosen;
}

}  // namespace fovea::host

// Presents C++ nodes through the C ABI.
#pragma once

#include <cstddef>
#include <exception>
#include <memory>
#include <new>
#include <span>
#include <utility>
#include <vector>

#include "fovea/node.hpp"

namespace fovea::detail {

template <class Body>
int call_with_error_status(const fovea_host* host, const Body& body) noexcept {
  try {
    body();
    return 0;
  } catch (const FatalError& error) {
    return host->fail_run(host, error.what());
  } catch (const std::bad_alloc&) {
    return host->fail_run(host, "out of memory");
  } catch (const std::exception& error) {
    return host->fail(host, error.what());
  } catch (...) {
    return host->fail(host, "it threw something that is not a std::exception");
  }
}

template <class N>
class Adapter {
 public:
  static const fovea_node* declaration() {
    static const Adapter adapter;
    return &adapter.node_;
  }

 private:
  Adapter() {
    const Declared& declared = prototype_.declared();
    for (ParamBase* param : declared.params) params_.push_back(param->declare());
    node_.struct_size = sizeof(fovea_node);
    node_.name = N::about.name;
    node_.help = N::about.help;
    node_.kind = N::kind;
    node_.batch = N::about.batch;
    node_.suffixes = N::about.suffixes;
    node_.input_count = declared.inputs.size();
    node_.inputs = declared.inputs.data();
    node_.output_count = declared.outputs.size();
    node_.outputs = declared.outputs.data();
    node_.param_count = params_.size();
    node_.params = params_.data();
    node_.param_flags = declared.param_flags.data();
    node_.create = create;
    node_.destroy = [](void* self) { delete static_cast<N*>(self); };
    if constexpr (N::kind == FOVEA_SOURCE) {
      node_.list = list;
      node_.load = load;
    } else if constexpr (N::kind != FOVEA_REDUCER) {
      node_.process = process;
    }
    if constexpr (N::kind == FOVEA_ESTIMATOR || N::kind == FOVEA_REDUCER) {
      node_.collect = collect;
      node_.update = update;
    }
    if constexpr (N::kind == FOVEA_ESTIMATOR) {
      if constexpr (!std::is_same_v<decltype(&N::illustrate), decltype(&Estimator::illustrate)>)
        node_.illustrate = illustrate;
    }
    if constexpr (N::kind == FOVEA_SERIAL) {
      node_.end_stream = end_stream;
      node_.finish = finish;
    }
    if constexpr (N::kind == FOVEA_STREAM) node_.open = open;
  }

  static N& node(void* self) { return *static_cast<N*>(self); }

  static int create(const fovea_host* host, const fovea_setting* settings,
                    [[maybe_unused]] const fovea_value* state, void** self) {
    return call_with_error_status(host, [&] {
      auto created = std::make_unique<N>();
      for (ParamBase* param : created->declared().params) param->assign(*settings++);
      created->prepare();
      if constexpr (N::kind == FOVEA_ESTIMATOR) {
        if (state) created->restore(Value::share(state));
      }
      *self = created.release();
    });
  }

  static int process(void* self, const fovea_host* host, fovea_item* const* items,
                     [[maybe_unused]] std::size_t count) {
    return call_with_error_status(host, [&] {
      if constexpr (N::about.batch > 1) {
        std::vector<Item> batch;
        batch.reserve(count);
        for (fovea_item* raw : std::span(items, count)) batch.emplace_back(host, raw);
        node(self).process_batch(batch);
      } else {
        Item item(host, items[0]);
        node(self).process(item);
      }
    });
  }

  static int end_stream(void* self, const fovea_host* host) {
    return call_with_error_status(host, [&] { node(self).end_stream(Context(host)); });
  }

  static int finish(void* self, const fovea_host* host) {
    return call_with_error_status(host, [&] { node(self).finish(Context(host)); });
  }

  static int collect(void* self, const fovea_host* host, fovea_item* item) {
    return call_with_error_status(
        host, [&] { item->outputs[0] = node(self).collect({host, item}).value().detach(); });
  }

  static int illustrate(void* self, const fovea_host* host, fovea_item* item) {
    return call_with_error_status(
        host, [&] { item->outputs[0] = node(self).illustrate({host, item}).value().detach(); });
  }

  static Fit advance(const N& self, const Round& round) {
    if constexpr (N::kind == FOVEA_REDUCER) {
      return round.number == 0 ? Fit{{}, Pass{}} : Fit{self.reduce(round.rows, round).value()};
    } else {
      return round.number == 0 ? Fit{{}, self.first_pass()} : self.update(round);
    }
  }

  static int update(void* self, const fovea_host* host, fovea_round* raw) {
    return call_with_error_status(host, [&] {
      Fit fit = advance(node(self), {Context(host), raw->number, raw->seed, Value::share(raw->rows),
                                     Value::share(raw->state), Value::share(raw->working)});
      if (fit.next) raw->next_pass = fit.next->value().detach();
      raw->next_state = std::move(fit.state).detach();
      raw->next_working = std::move(fit.working).detach();
    });
  }

  static int list(void* self, const fovea_host* host, const fovea_request* raw,
                  const fovea_value** listing) {
    return call_with_error_status(host, [&] {
      const Request request{Context(host), raw->path, static_cast<Purpose>(raw->purpose),
                            raw->predictions ? raw->predictions : "", raw->wanted};
      *listing = node(self).list(request).value().detach();
    });
  }

  static int load(void* self, const fovea_host* host, const fovea_value* listing, Index index,
                  fovea_item* raw) {
    return call_with_error_status(host, [&] {
      Item item(host, raw);
      node(self).load(Listing::from(Value::share(listing)), index, item);
    });
  }

  static int open(void* self, const fovea_host* host, const char* path) {
    return call_with_error_status(host, [&] { node(self).open(path); });
  }

  N prototype_;
  std::vector<fovea_param> params_;
  fovea_node node_{};
};

// Hidden whatever the compiler's flags, or the loader would merge the lists of all plugins.
__attribute__((visibility("hidden"))) inline std::vector<const fovea_node*>& registered_nodes() {
  static std::vector<const fovea_node*> nodes;
  return nodes;
}

__attribute__((visibility("hidden"))) inline const fovea_plugin* this_plugin() {
  static const fovea_plugin plugin{FOVEA_ABI_VERSION, sizeof(fovea_plugin),
                                   registered_nodes().size(), registered_nodes().data(),
                                   FOVEA_HOST_REVISION};
  return &plugin;
}

template <class N>
struct Registration {
  Registration() { registered_nodes().push_back(Adapter<N>::declaration()); }
};

}  // namespace fovea::detail

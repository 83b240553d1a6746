#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "fovea/context.hpp"
#include "fovea/declare.hpp"

namespace fovea {

/// One image on its way through a node: read inputs with `item[port]`, write outputs with `set`.
class Item : public Context {
 public:
  Item(const fovea_host* host, fovea_item* raw) : Context(host), raw_(raw) {}

  /// Depends on the run's seed, the item's content, the view and the node's name. In `collect`,
  /// after truth and in extra views, it also changes from pass to pass.
  std::uint64_t seed() const { return raw_->seed; }
  /// Above 0 only for the extra copies that `fit: {views: N}` asks for. Augment those alone.
  int view() const { return raw_->view; }
  /// Its position in a stream such as a video, or -1.
  Index frame() const { return raw_->frame; }
  /// Equal for the frames of one stream, and 0 outside a stream.
  Index get_stream_id() const { return raw_->stream_id; }
  const fovea_frame_info& get_frame_info() const { return raw_->frame_info; }
  /// For streams.
  void set_frame_info(const fovea_frame_info& info) { raw_->frame_info = info; }
  /// In an estimator's `collect`: items with an equal nonzero value belong on one side of any
  /// split.
  std::uint64_t get_group_id() const { return raw_->group_id; }

  template <class T, std::uint32_t Flags>
  bool has(const Input<T, Flags>& port) const {
    return raw_->inputs[port.index].count > 0;
  }

  /// A T, or a std::vector of them for a ListInput.
  template <class T, std::uint32_t Flags>
  auto operator[](const Input<T, Flags>& port) const {
    if constexpr ((Flags & FOVEA_PORT_LIST) != 0) {
      const fovea_input& input = raw_->inputs[port.index];
      std::vector<T> all;
      for (const fovea_value* raw : std::span(input.values, input.count)) {
        all.push_back(T::from(Value::share(raw)));
      }
      return all;
    } else {
      return T::from(first(port.index));
    }
  }

  template <class T, std::uint32_t Flags>
  void set(const Output<T, Flags>& port, const std::type_identity_t<T>& typed) {
    put(port.index, typed.value());
  }
  /// Passes an input on unchanged.
  template <class T>
  void forward(const Input<T>& from, const Output<T>& to) {
    put(to.index, first(from.index));
  }
  /// For sources: whether this output is needed now. Without it, decoding can be spared.
  template <class T, std::uint32_t Flags>
  bool wants(const Output<T, Flags>& port) const {
    return raw_->wanted == nullptr || raw_->wanted[port.index] != 0;
  }
  /// For sources: a hash of all that their outputs, other than truth, come from. The cache relies
  /// on it.
  void set_id(std::uint64_t id) { raw_->id = id; }

 private:
  Value first(std::size_t input) const {
    if (raw_->inputs[input].count == 0) throw Error("it reads an input that has no value here");
    return Value::share(raw_->inputs[input].values[0]);
  }
  void put(std::size_t output, Value value) {
    const Value replaced =
        Value::adopt(std::exchange(raw_->outputs[output], std::move(value).detach()));
  }

  fovea_item* raw_;
};

}  // namespace fovea

// What the ranks say to each other: lists of values, of which the first one's type says what for.
#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "graph/load.hpp"

namespace fovea {

using Message = std::vector<Value>;

Tensor encoded(const Message& message);
Message decoded(const Tensor& bytes);

class MessageReader {
 public:
  explicit MessageReader(const Message& message) : message_(message) {}

  bool at_end() const { return next_ == message_.size(); }
  const Value& next() { return message_.at(next_++); }

 private:
  const Message& message_;
  std::size_t next_ = 0;
};

/// With the states that it has.
void append_graph(Message& message, const Graph& graph);
Graph read_graph(MessageReader& reader, const std::shared_ptr<const Registry>& registry);

inline Tensor text_tensor(const std::string& text) {
  return Tensor::of_texts({&text, 1});
}
inline std::string text_in(const Value& value, const char* name) {
  return value[name].texts().at(0);
}

}  // namespace fovea

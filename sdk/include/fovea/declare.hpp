// The fields with which a node declares its ports and parameters.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "fovea/value.hpp"

namespace fovea {

struct About {
  const char* name;  ///< "family.node"
  const char* help;
  int batch = 1;                          ///< above 1, `process_batch` gets up to this many items
  const char* const* suffixes = nullptr;  ///< the files that a Stream reads; ends with nullptr
};

/// The values that a parameter may take: `{1, 100}`, `{.min = 0}` or `one_of({"l1", "l2"})`.
struct Allowed {
  double min = -std::numeric_limits<double>::infinity();
  double max = std::numeric_limits<double>::infinity();
  std::vector<const char*> choices{};
  std::uint32_t flags = 0;  ///< FOVEA_PARAM_LITERAL, FOVEA_PARAM_RUNTIME
};

inline Allowed one_of(std::vector<const char*> choices) {
  choices.push_back(nullptr);
  return {.choices = std::move(choices)};
}

namespace detail {

class ParamBase {
 public:
  virtual ~ParamBase() = default;
  /// The result points into this object.
  virtual fovea_param declare() = 0;
  virtual void assign(const fovea_setting& setting) = 0;
};

struct Declared {
  std::vector<fovea_port> inputs;
  std::vector<fovea_port> outputs;
  std::vector<ParamBase*> params;
  std::vector<std::uint32_t> param_flags;
};

inline std::size_t add_port(std::vector<fovea_port>& ports, const fovea_port& port) {
  ports.push_back(port);
  return ports.size() - 1;
}

template <class T>
struct ElementOf {
  using type = T;
};
template <class T>
struct ElementOf<std::vector<T>> {
  using type = T;
};

}  // namespace detail

/// What all kinds of node share. Fields register here in the order in which they are written.
class Node {
 public:
  Node() = default;
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  virtual ~Node() = default;

  /// Runs once when the parameters are set: check how they combine, and build tables.
  virtual void prepare() {}

  detail::Declared& declared() { return declared_; }

 private:
  detail::Declared declared_;
};

template <ValueType T, std::uint32_t Flags = 0>
struct Input {
  Input(Node* node, const char* name, const char* help)
      : index(detail::add_port(node->declared().inputs, {name, T::type, help, Flags})) {}
  std::size_t index;
};
template <ValueType T>
using OptionalInput = Input<T, FOVEA_PORT_OPTIONAL>;
template <ValueType T>
using ListInput = Input<T, FOVEA_PORT_LIST>;
/// How truth enters an estimator: `collect` can read it and `process` cannot.
template <ValueType T>
using FitInput = Input<T, FOVEA_PORT_FIT_ONLY>;
/// How truth enters a reducer. A graph that leads truth to its other inputs is refused.
template <ValueType T>
using TruthInput = Input<T, FOVEA_PORT_TRUTH>;

template <ValueType T, std::uint32_t Flags = 0>
struct Output {
  Output(Node* node, const char* name, const char* help)
      : index(detail::add_port(node->declared().outputs, {name, T::type, help, Flags})) {}
  std::size_t index;
};
template <ValueType T>
using TruthOutput = Output<T, FOVEA_PORT_TRUTH>;

/// A parameter: bool, int, double, std::string, or a std::vector of one of the last three.
template <class T>
class Param final : public detail::ParamBase {
  using Element = typename detail::ElementOf<T>::type;
  static constexpr bool is_list = !std::is_same_v<T, Element>;
  static constexpr bool is_text = std::is_same_v<Element, std::string>;

 public:
  Param(Node* node, const char* name, T default_value, const char* help, Allowed allowed = {})
      : name_(name), help_(help), value_(std::move(default_value)), allowed_(std::move(allowed)) {
    node->declared().params.push_back(this);
    node->declared().param_flags.push_back(allowed_.flags);
    if constexpr (std::is_same_v<Element, int>) {
      allowed_.min = std::max<double>(allowed_.min, std::numeric_limits<int>::min());
      allowed_.max = std::min<double>(allowed_.max, std::numeric_limits<int>::max());
    }
  }

  const T& operator*() const { return value_; }
  const T* operator->() const { return &value_; }

 private:
  static constexpr std::int32_t kind() {
    if (is_text) return FOVEA_TEXT;
    if (std::is_same_v<Element, bool>) return FOVEA_BOOLEAN;
    return std::is_same_v<Element, int> ? FOVEA_INTEGER : FOVEA_REAL;
  }

  std::span<Element> elements() {
    if constexpr (is_list)
      return value_;
    else
      return {&value_, 1};
  }

  fovea_param declare() override {
    for (const Element& element : elements()) {
      if constexpr (is_text)
        texts_.push_back(element.c_str());
      else
        numbers_.push_back(element);
    }
    return {name_,
            help_,
            kind(),
            is_list,
            {elements().size(), numbers_.data(), texts_.data()},
            allowed_.min,
            allowed_.max,
            allowed_.choices.empty() ? nullptr : allowed_.choices.data()};
  }

  void assign(const fovea_setting& setting) override {
    if constexpr (is_list) value_.resize(setting.count);
    for (std::size_t i = 0; i < setting.count; ++i) {
      if constexpr (is_text)
        elements()[i] = setting.texts[i];
      else
        elements()[i] = static_cast<Element>(setting.numbers[i]);
    }
  }

  const char* name_;
  const char* help_;
  T value_;
  Allowed allowed_;
  std::vector<double> numbers_;
  std::vector<const char*> texts_;
};

}  // namespace fovea

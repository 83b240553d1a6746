// Jobs for Python. They are called with the GIL, release it while they work, and heed Ctrl-C.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "core/values.hpp"
#include "jobs/in_memory.hpp"
#include "jobs/predict.hpp"

namespace fovea::python {

struct Options {
  int threads = 0;
  std::string memory;
  bool strict = false;
  bool cache = true;
  /// Gets whether it is a warning, and a text.
  std::shared_ptr<py::function> report;
};

/// The path of a data set, or items.
using Data = std::variant<std::string, std::vector<MemoryItem>>;

struct Outcome {
  std::string name;
  Index frame = -1;
  std::string error;
  Prediction prediction;
  std::vector<Value> taps;
};

/// A graph with whatever states it has. It never changes, and threads may share it.
class Engine {
 public:
  Engine(Graph graph, Options options);
  ~Engine();

  const Graph& graph() const { return graph_; }
  const Options& options() const { return options_; }

  /// Also gives the results as JSON.
  std::pair<std::shared_ptr<Engine>, std::string> fit(Data data, Index per_class) const;
  std::string evaluate(Data data, Index per_class) const;
  std::vector<Outcome> predict_all(Data data, const std::vector<std::string>& taps) const;
  /// On the calling thread, with nodes that were created once.
  Prediction predict(const MemoryItem& item) const;

 private:
  struct Ready;

  Dataset open(Data data, Purpose purpose, Session& session) const;
  void run_job(bool caches, const std::function<void(Session&)>& work) const;

  Graph graph_;
  Options options_;
  mutable std::mutex ready_mutex_;
  mutable std::unique_ptr<Ready> ready_;
};

}  // namespace fovea::python

#include "cluster/wire.hpp"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/save.hpp"
#include "store/bundle.hpp"

namespace fovea {

Tensor encoded(const Message& message) {
  std::string header;
  const std::vector<std::string_view> parts = bundle(message, Key(), header);
  Index size = 0;
  for (const std::string_view part : parts) size += std::ssize(part);
  Array<std::uint8_t> bytes({size});
  std::uint8_t* out = bytes.data();
  for (const std::string_view part : parts) out = std::copy(part.begin(), part.end(), out);
  return std::move(bytes).freeze();
}

Message decoded(const Tensor& bytes) {
  std::optional<Message> message = unbundle(bytes, Key());
  if (!message)
    throw FatalError("a message from another rank is damaged; do all ranks run the same Fovea?");
  return std::move(*message);
}

void append_graph(Message& message, const Graph& graph) {
  const ModelFile snapshot = snapshot_of(graph);
  std::vector<std::string> fitted;
  fitted.reserve(snapshot.states.size());
  for (const auto& [node, state] : snapshot.states) fitted.push_back(node);
  message.push_back({"graph",
                     {{"file", text_tensor(graph.file)},
                      {"is_loaded_model", Tensor::scalar(graph.is_loaded_model ? 1 : 0)},
                      {"yaml", text_tensor(snapshot.graph)},
                      {"seed", Tensor::scalar(static_cast<Index>(graph.seed))},
                      {"classes", Tensor::of_texts(graph.classes)},
                      {"fitted", Tensor::of_texts(fitted)}}});
  message.push_back(graph.training_record.to_value());
  for (const auto& [node, state] : snapshot.states) message.push_back(state);
}

Graph read_graph(MessageReader& reader, const std::shared_ptr<const Registry>& registry) {
  const Value head = reader.next();
  ModelFile snapshot{text_in(head, "yaml"), static_cast<std::uint64_t>(head["seed"].value<Index>()),
                     head["classes"].texts(), TrainingRecord::from_value(reader.next())};
  for (const std::string& node : head["fitted"].texts())
    snapshot.states.emplace(node, reader.next());
  Graph graph = load_snapshot(snapshot, text_in(head, "file"), {registry});
  graph.is_loaded_model = head["is_loaded_model"].value<int>() != 0;
  return graph;
}

}  // namespace fovea

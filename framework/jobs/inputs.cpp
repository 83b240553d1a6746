#include "jobs/inputs.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "runtime/activity.hpp"

namespace fovea {
namespace {

/// A feed of one item that has failed.
Feed failure(std::string_view name, const std::string& error) {
  return {[ticket = std::optional(Ticket{.name = name, .error = error})]() mutable {
            return std::exchange(ticket, std::nullopt);
          },
          1};
}

}  // namespace

Inputs::Inputs(const Graph& graph, Session& session, const std::vector<std::string>& paths)
    : session_(session) {
  const std::string& wanted = graph.output_info({graph.source_id(), 0}).type;
  for (const std::string& path : paths) {
    Part& part = parts_.emplace_back(Part{path});
    if (!fs::is_directory(path)) part.stream = graph.registry->stream_for(path);
    if (part.stream && part.stream->outputs[0].type != wanted) {
      throw UsageError(path, " gives ", part.stream->outputs[0].type, ", and the graph reads ",
                       wanted);
    }
    try {
      if (!part.stream) part.listed.emplace(graph, session, path, Purpose::predict);
    } catch (const UsageError&) {
      throw;
    } catch (const Error& error) {
      if (paths.size() == 1) throw;
      part.error = error.what();
    }
  }
}

Index Inputs::size() const {
  Index total = 0;
  for (const Part& part : parts_) total += part.size();
  return total;
}

void Inputs::keep_shard(Index index, Index count) {
  const Index first = size() * index / count;
  const Index end = size() * (index + 1) / count;
  Index position = 0;
  for (Part& part : std::exchange(parts_, {})) {
    std::vector<Index> kept;
    for (Index i = 0; i < part.size(); ++i, ++position) {
      if (position >= first && position < end) kept.push_back(i);
    }
    if (kept.empty()) continue;
    if (part.listed) part.listed = part.listed->subset(kept);
    parts_.push_back(std::move(part));
  }
}

bool Inputs::has_stream() const {
  return std::any_of(parts_.begin(), parts_.end(), [](const Part& part) { return part.stream; });
}

Feed Inputs::open_stream(const Part& part) {
  const NodeType& type = *part.stream;
  const Activity opening(type.name, part.path);
  const host::Instance stream({type.code(), type.name, type.default_settings()}, session_);
  try {
    stream.open(session_, part.path);
  } catch (const Error& error) {
    return failure(part.path, error.what());
  }
  return {[this, &part, stream, stream_id = ++stream_count_, frame_index = Index{0},
           has_ended = false]() mutable -> std::optional<Ticket> {
    if (has_ended) return std::nullopt;
    const Activity reading(part.stream->name, part.path);
    Ticket ticket{.name = part.path, .frame = frame_index++, .stream_id = stream_id};
    const fovea_value* output = nullptr;
    fovea_item item = host::make_item(nullptr, &output);
    item.frame = ticket.frame;
    item.stream_id = stream_id;
    try {
      stream.process(session_, std::array{&item});
      if (!output) return std::nullopt;
      ticket.given = Value::adopt(output);
    } catch (const Error& error) {
      // A failure with a duration is one lost frame. Any other ends the stream.
      has_ended = item.frame_info.duration_ns <= 0;
      ticket.error = error.what();
    }
    ticket.frame_info = item.frame_info;
    return ticket;
  }};
}

Feed Inputs::open(const Part& part) {
  if (part.listed) return part.listed->feed();
  return part.stream ? open_stream(part) : failure(part.path, part.error);
}

Feed Inputs::feed() {
  auto next = [this, opened = std::size_t{0}, current = Feed()]() mutable -> std::optional<Ticket> {
    while (true) {
      if (auto ticket = current.next ? current.next() : std::nullopt) return ticket;
      if (opened == parts_.size()) return std::nullopt;
      current = open(parts_[opened++]);
    }
  };
  return {next, has_stream() ? 0 : size()};
}

}  // namespace fovea

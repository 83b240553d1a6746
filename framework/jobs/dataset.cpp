#include "jobs/dataset.hpp"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <regex>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "fovea/random.hpp"
#include "runtime/activity.hpp"
#include "runtime/profile.hpp"

namespace fovea {
namespace {

/// For each output of the source, whether a node reads it.
std::vector<std::uint8_t> wanted_outputs(const Graph& graph, Purpose purpose, bool evaluated) {
  const NodeId source = graph.source_id();
  std::vector<std::uint8_t> wanted(graph.nodes[source].type->outputs.size());
  const auto mark = [&](PortId from) {
    if (from.node == source && (purpose != Purpose::predict || !graph.output_info(from).truth))
      wanted[from.port] = 1;
  };
  for (NodeId node = 0; node < graph.nodes.size(); ++node) {
    if (evaluated || !graph.nodes[node].is(host::Kind::reducer)) graph.for_each_feed(node, mark);
  }
  for (const GraphOutput& output : graph.outputs) mark(output.from);
  return wanted;
}

Dataset listed(const Graph& graph, Session& session, const std::string& path, Purpose purpose,
               const std::string& predictions, bool will_split) {
  const host::Instance source = create_node(graph, graph.source_id(), session);
  const Activity activity(graph.nodes[graph.source_id()].name, path);
  const std::vector<std::uint8_t> wanted =
      wanted_outputs(graph, purpose, will_split || purpose != Purpose::train);
  return {graph, source, path,
          source.list(session, {path.c_str(), static_cast<std::int32_t>(purpose), wanted.data(),
                                predictions.empty() ? nullptr : predictions.c_str()})};
}

std::shared_ptr<const Graph> extract_source_graph(const Graph& graph) {
  auto source_graph = std::make_shared<Graph>();
  source_graph->registry = graph.registry;
  source_graph->nodes = {graph.nodes[graph.source_id()]};
  source_graph->source = 0;
  return source_graph;
}

/// Lets a source reserve memory, and drops its messages, which a pass will repeat.
class SilentServices : public host::Services {
 public:
  SilentServices(Session& session, std::vector<std::string> classes) : session_(session) {
    set_classes(std::move(classes));
  }
  void reserve(Index bytes) override { session_.reserve(bytes); }
  void release(Index bytes) override { session_.release(bytes); }

 private:
  Session& session_;
};

}  // namespace

std::uint64_t hash_group_name(std::string_view name) {
  return mix(0, name);
}

Dataset::Dataset(const Graph& graph, Session& session, const std::string& path, Purpose purpose,
                 const std::string& predictions, bool will_split)
    : Dataset(listed(graph, session, path, purpose, predictions, will_split)) {}

Dataset::Dataset(const Graph& graph, host::Instance source, std::string path,
                 const Listing& listing)
    : path_(std::move(path)),
      source_graph_(extract_source_graph(graph)),
      source_(std::move(source)),
      listing_(listing),
      listing_value_(listing.value()) {
  if (listing_.size() <= 0) throw Error("found no images in ", path_);
  items_.resize(listing_.size());
  std::iota(items_.begin(), items_.end(), 0);
  for (const host::PortInfo& port : graph.nodes[graph.source_id()].type->outputs)
    truth_outputs_.push_back(port.truth ? 1 : 0);
  identities_ = std::make_shared<std::vector<Identity>>();
  fingerprints_ = std::make_shared<std::vector<std::optional<Fingerprint>>>();
  groups_ = std::make_shared<std::vector<std::string>>(listing_.record.find("groups").texts());
  if (!groups_->empty() && groups_->size() != items_.size())
    throw Error("the source gave ", groups_->size(), " groups for ", items_.size(), " items");
}

Value Dataset::packed() const {
  return {"fovea.dataset/1",
          {{"path", Tensor::of_texts({&path_, 1})},
           {"items", Tensor::of(items_)},
           {"groups", Tensor::of_texts(*groups_)}}};
}

Dataset Dataset::unpacked(const Graph& graph, Session& session, const Value& packed,
                          const Value& listing) {
  const Dataset all(graph, create_node(graph, graph.source_id(), session),
                    packed["path"].texts().at(0), Listing::from(listing));
  const auto items = packed["items"].values<Index>();
  Dataset part = all.subset({items.begin(), items.end()});
  part.groups_ = std::make_shared<std::vector<std::string>>(packed["groups"].texts());
  return part;
}

std::vector<std::string> Dataset::classes() const {
  const std::vector<std::string> all = listing_.classes.texts();
  std::set<std::string> present;
  for (const Index item : items_) {
    for (const int label : listing_.labels_of(item)) present.insert(all.at(label));
  }
  return {present.begin(), present.end()};
}

std::map<int, std::vector<Index>> Dataset::by_class() const {
  std::map<int, std::vector<Index>> groups;
  for (Index position = 0; position < size(); ++position) {
    const auto labels = listing_.labels_of(items_[position]);
    groups[labels.empty() ? -1 : labels[0]].push_back(position);
  }
  return groups;
}

Dataset Dataset::subset(const std::vector<Index>& positions) const {
  Dataset part = *this;
  part.items_.clear();
  for (const Index position : positions) part.items_.push_back(items_[position]);
  std::sort(part.items_.begin(), part.items_.end());
  return part;
}

Dataset Dataset::first_per_class(Index count) const {
  if (count == 0) return *this;
  std::vector<Index> kept;
  for (const auto& [label, group] : by_class()) {
    kept.insert(kept.end(), group.begin(), group.begin() + std::min(count, std::ssize(group)));
  }
  return subset(kept);
}

bool Dataset::has_same_items(const Dataset& other) const {
  return items_ == other.items_ &&
         std::equal(items_.begin(), items_.end(), other.items_.begin(),
                    [&](Index a, Index b) { return listing_.name(a) == other.listing_.name(b); });
}

Dataset Dataset::grouped_by(const std::string& pattern, bool must_match) const {
  std::regex expression;
  try {
    expression.assign(pattern);
  } catch (const std::regex_error& error) {
    throw UsageError("--group-by ", pattern, " is not a regular expression: ", error.what());
  }
  std::vector<std::string> groups(listing_.size());
  for (const Index item : items_) {
    const std::string name(listing_.name(item));
    std::smatch match;
    if (std::regex_search(name, match, expression)) groups[item] = match[match.size() > 1 ? 1 : 0];
    if (groups[item].empty() && must_match)
      throw UsageError("--group-by ", pattern, " finds nothing in ", name);
  }
  Dataset grouped = *this;
  grouped.groups_ = std::make_shared<std::vector<std::string>>(std::move(groups));
  return grouped;
}

void Dataset::for_each_item(Session& session,
                            const std::function<void(Index, const Value&)>& visit) const {
  // Labels index all the listing's classes here, so that they mean the same for any part of it.
  const Value listing = with_classes(listed_classes()).listing_value_;
  const Index chunk_size = std::clamp<Index>(size() / (8 * session.threads()), 1, 64);
  session.parallel_for((size() + chunk_size - 1) / chunk_size, [&](Index chunk) {
    const Index start = chunk * chunk_size;
    for (const Index item :
         std::span(items_).subspan(start, std::min(chunk_size, size() - start))) {
      if (session.cancelled()) throw Error("cancelled");
      const Activity activity("the data source", listing_.name(item));
      visit(item, listing);
    }
  });
}

void Dataset::identify(Session& session) const {
  identities_->resize(listing_.size());
  if (std::all_of(items_.begin(), items_.end(), [&](Index item) { return identity(item).known; }))
    return;
  const Key classes = Key().with(Value("classes", {{"names", listing_.classes}}));
  const std::vector<std::uint8_t> nothing(truth_outputs_.size());
  SilentServices services(session, listed_classes());
  for_each_item(session, [&](Index item, const Value& listing) {
    std::vector<const fovea_value*> outputs(nothing.size());
    fovea_item raw = host::make_item(nullptr, outputs.data());
    raw.wanted = nothing.data();
    Identity found{0, classes, false, true};
    try {
      source_.load(services, listing, item, raw);
    } catch (const Error& error) {
      found = {0, classes.with(error.what()), true, true};
    }
    found.id = raw.id;
    for (std::size_t port = 0; port < outputs.size(); ++port) {
      const Value output = Value::adopt(outputs[port]);
      if (truth_outputs_[port] != 0) found.truth = found.truth.with(output);
    }
    (*identities_)[item] = found;
  });
}

void Dataset::compute_fingerprints(Session& session) const {
  identify(session);
  fingerprints_->resize(listing_.size());
  const Fingerprinter fingerprinter(*source_graph_, session.options().cache);
  SilentServices services(session, listed_classes());
  std::atomic<Index> done_count = 0;
  for_each_item(session, [&](Index item, const Value& listing) {
    const Index progress = ++done_count;
    std::optional<Fingerprint>& fingerprint = (*fingerprints_)[item];
    if (!fingerprint) fingerprint = fingerprinter.find_cached(identity(item).id);
    if (fingerprint) return;
    std::vector<const fovea_value*> outputs(truth_outputs_.size());
    fovea_item raw = host::make_item(nullptr, outputs.data());
    try {
      const Clock::time_point start = Clock::now();
      source_.load(services, listing, item, raw);
      fingerprint = fingerprinter.compute(raw, seconds_since(start));
    } catch (const Error&) {
      fingerprint.reset();  // the pass that reads the item reports the failure
    }
    for (const fovea_value* output : outputs) Value::adopt(output);
    session.report_progress("finding duplicates", progress, size());
  });
}

Fingerprint Dataset::get_fingerprint(Index item) const {
  return fingerprints_->empty() ? Fingerprint() : (*fingerprints_)[item].value_or(Fingerprint());
}

void Dataset::store_fingerprint(const Packet& packet) const {
  if (packet.fingerprint) (*fingerprints_)[packet.ticket.index] = packet.fingerprint;
}

Dataset Dataset::with_classes(const std::vector<std::string>& table) const {
  std::map<std::string, int> ids;
  for (const std::string& name : table) ids.emplace(name, static_cast<int>(ids.size()));
  std::vector<int> new_ids;
  for (const std::string& name : listing_.classes.texts())
    new_ids.push_back(ids.contains(name) ? ids[name] : -1);
  std::vector<int> labels;
  for (const int label : listing_.labels.values<int>())
    labels.push_back(label < 0 ? -1 : new_ids.at(label));

  Listing listing = listing_;
  listing.classes = Tensor::of_texts(table);
  listing.labels = Tensor::of(std::move(labels));
  std::vector<Field> fields = listing.value().fields();
  fields.push_back({"class_map", Tensor::of(std::move(new_ids))});
  Dataset mapped = *this;
  mapped.listing_value_ = Value(Listing::type, std::move(fields));
  return mapped;
}

Ticket Dataset::ticket(Index position, int view) const {
  const Index index = items_[position];
  return {.name = listing_.name(index),
          .source = &source_,
          .listing = &listing_value_,
          .index = index,
          .view = view,
          .listed = &listing_};
}

Feed Dataset::feed(int views) const {
  const Index total = size() * views;
  auto next = [this, views, total, position = Index{-1}]() mutable -> std::optional<Ticket> {
    if (++position >= total) return std::nullopt;
    return ticket(position / views, static_cast<int>(position % views));
  };
  return {next, total};
}

Feed Dataset::create_fingerprinting_feed(int views,
                                         std::span<const std::uint64_t> group_ids) const {
  fingerprints_->resize(listing_.size());
  Feed result = feed(views);
  result.next = [this, group_ids, next = std::move(result.next)] {
    std::optional<Ticket> ticket = next();
    if (!ticket) return ticket;
    // The sink stores an item's fingerprint only after its first view has been fed.
    ticket->needs_fingerprint = ticket->view == 0 && !(*fingerprints_)[ticket->index];
    if (!group_ids.empty()) ticket->group_id = group_ids[ticket->index];
    return ticket;
  };
  return result;
}

}  // namespace fovea

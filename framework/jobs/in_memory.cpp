#include "jobs/in_memory.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <memory>
#include <set>
#include <utility>
#include <vector>

#include "fovea/adapter.hpp"
#include "fovea/image.hpp"
#include "fovea/rows.hpp"

namespace fovea {
namespace {

struct MemorySource {
  host::Instance files;
  Session* session;
  std::vector<MemoryItem> items;

  void load(const fovea_value* listing_value, Index index, fovea_item& item) const {
    const MemoryItem& own = items.at(index);
    if (!own.pixels) return files.load(*session, Value::share(listing_value), index, item);
    const Listing listing = Listing::from(Value::share(listing_value));
    const auto classes = listing.labels_of(index);
    const std::set<int> distinct(classes.begin(), classes.end());
    const Image image = Image::original(own.pixels);
    std::vector<float> corners;
    for (const Detection& box : own.boxes)
      corners.insert(corners.end(), {std::min(box.x1, box.x2), std::min(box.y1, box.y2),
                                     std::max(box.x1, box.x2), std::max(box.y1, box.y2)});
    const Index count = std::ssize(own.boxes);
    item.outputs[1] =
        Labels::single(std::vector(distinct.begin(), distinct.end())).value().detach();
    item.outputs[2] = Boxes{{Tensor::of(std::move(corners), {count, 4}), image.frame},
                            Tensor::of(std::vector(classes.begin(), classes.begin() + count))}
                          .value()
                          .detach();
    Value value = Image::from(image.value()).value();
    item.id = content_hash(value);
    item.outputs[0] = std::move(value).detach();
  }
};

constexpr std::array<fovea_port, 3> source_ports{{{"image", Image::type, "", 0},
                                                  {"labels", Labels::type, "", FOVEA_PORT_TRUTH},
                                                  {"boxes", Boxes::type, "", FOVEA_PORT_TRUTH}}};

const fovea_node* memory_source() {
  static const fovea_node node = [] {
    fovea_node code{};
    code.kind = FOVEA_SOURCE;
    code.output_count = source_ports.size();
    code.outputs = source_ports.data();
    code.load = [](void* self, const fovea_host* host, const fovea_value* listing, Index index,
                   fovea_item* item) {
      return detail::call_with_error_status(
          host, [&] { static_cast<const MemorySource*>(self)->load(listing, index, *item); });
    };
    return code;
  }();
  return &node;
}

}  // namespace

Dataset in_memory(const Graph& graph, const host::Instance& files, std::vector<MemoryItem> items,
                  Session& session) {
  const GraphNode& source = graph.nodes[graph.source_id()];
  if (!std::equal(source_ports.begin(), source_ports.end(), source.type->outputs.begin(),
                  source.type->outputs.end(),
                  [](const fovea_port& ours, const host::PortInfo& theirs) {
                    return theirs.type == ours.type;
                  }))
    throw UsageError("the data source '", source.name, "' (", source.type->name,
                     ") takes only the path of a data set");
  ListingBuilder builder;
  for (MemoryItem& item : items) {
    if (!item.boxes.empty()) {
      if (!item.pixels)
        throw UsageError("boxes go with arrays. For ", item.name,
                         ", name a file of annotations as the data");
      item.labels.clear();
      for (const Detection& box : item.boxes) item.labels.push_back(box.label);
    }
    builder.add(item.name, item.labels);
  }
  const host::Recipe recipe{
      memory_source(),
      source.name,
      {},
      std::make_shared<MemorySource>(MemorySource{files, &session, std::move(items)})};
  return {graph, {recipe, session}, "the list of images", std::move(builder).finish()};
}

}  // namespace fovea

#include "runtime/fingerprinter.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "fovea/image.hpp"
#include "runtime/keys.hpp"

namespace fovea {

Fingerprinter::Fingerprinter(const Graph& graph, Cache* cache) : cache_(cache) {
  const auto& outputs = graph.nodes[graph.source_id()].type->outputs;
  const auto image_port = std::ranges::find_if(
      outputs, [](const host::PortInfo& port) { return port.type == Image::type && !port.truth; });
  if (image_port != outputs.end()) port_ = image_port - outputs.begin();
  if (!port_ || !cache_) return;
  bucket_ = key_of_node(graph, graph.source_id()).with("fingerprints");
  bucket_exists_ = cache_->has_shelf(bucket_);
}

std::optional<Fingerprint> Fingerprinter::find_cached(std::uint64_t id) const {
  if (!port_) return Fingerprint();
  const auto entry =
      bucket_exists_ && id != 0 ? cache_->read(bucket_, Key().with(id)) : std::nullopt;
  if (!entry) return std::nullopt;
  return unpack_fingerprints(entry->at(0)["fingerprint"]).at(0);
}

Fingerprint Fingerprinter::compute(const fovea_item& item, double load_seconds) const {
  if (!is_decoded(item)) return {};
  const Fingerprint fingerprint =
      compute_fingerprint(Image::from(Value::share(item.outputs[*port_])));
  if (cache_ && item.id != 0 && Cache::is_worth_keeping({}, load_seconds)) {
    const Value entry("fovea.fingerprint/1",
                      {{"fingerprint", pack_fingerprints({&fingerprint, 1})}});
    cache_->write(bucket_, Key().with(item.id), {&entry, 1}, true);
  }
  return fingerprint;
}

}  // namespace fovea

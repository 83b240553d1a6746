#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/flow.hpp"
#include "store/key.hpp"

namespace fovea {

/// What an item is, whatever its name.
struct Identity {
  std::uint64_t id = 0;
  Key truth;  ///< with the reason, if it failed
  bool failed = false;
  bool known = false;
};

/// The hash under which models store the name of a declared group.
std::uint64_t hash_group_name(std::string_view name);

/// Some or all of the items that a graph's source found at one path.
class Dataset {
 public:
  /// Throws if the path holds no items. With `will_split`, a part of a training set is evaluated.
  Dataset(const Graph& graph, Session& session, const std::string& path,
          Purpose purpose = Purpose::train, const std::string& predictions = "",
          bool will_split = false);

  /// All the items of a listing that `source` can load. It has the outputs of the graph's source.
  Dataset(const Graph& graph, host::Instance source, std::string path, const Listing& listing);

  /// For another process, where `unpacked` makes it again.
  Value packed() const;
  static Dataset unpacked(const Graph& graph, Session& session, const Value& packed,
                          const Value& listing);
  const Listing& listing() const { return listing_; }

  const std::string& path() const { return path_; }
  Index size() const { return std::ssize(items_); }

  /// The place in the listing of the item at this position.
  Index item(Index position) const { return items_[position]; }
  /// Places in `listed_classes`.
  std::span<const int> labels(Index position) const { return listing_.labels_of(items_[position]); }
  std::vector<std::string> listed_classes() const { return listing_.classes.texts(); }
  /// Items of one group must not be split apart. Empty for none.
  std::string_view group(Index position) const {
    return groups_->empty() ? std::string_view() : (*groups_)[items_[position]];
  }
  bool has_same_items(const Dataset& other) const;
  Ticket ticket(Index position, int view = 0) const;

  /// Reads these items without decoding them, once for all parts of a listing.
  void identify(Session& session) const;
  const Identity& identity(Index item) const { return (*identities_)[item]; }

  /// Decodes the items whose fingerprints neither a pass nor the cache has given. All parts of a
  /// listing share the results.
  void compute_fingerprints(Session& session) const;
  /// Empty for an item that has not been fingerprinted, or has no image.
  Fingerprint get_fingerprint(Index item) const;
  /// Keeps the fingerprint that a packet of `create_fingerprinting_feed` may have.
  void store_fingerprint(const Packet& packet) const;

  /// With each item in the group that the pattern's first capture, or else all of its match, names
  /// in the item's path. With `must_match`, a path without a match is an error.
  Dataset grouped_by(const std::string& pattern, bool must_match = true) const;

  /// The sorted names of the classes that these items have.
  std::vector<std::string> classes() const;

  /// The first `count` items of each class, or all for 0.
  Dataset first_per_class(Index count) const;
  Dataset subset(const std::vector<Index>& positions) const;
  /// The same items with labels that index `table`, which must hold all of `classes()`.
  Dataset with_classes(const std::vector<std::string>& table) const;

  /// Each item `views` times in a row. The feed refers to this object.
  Feed feed(int views = 1) const;
  /// The same, with tickets that ask for the missing fingerprints. `group_ids` is empty, or has an
  /// entry for each item of the listing and outlives the feed.
  Feed create_fingerprinting_feed(int views = 1,
                                  std::span<const std::uint64_t> group_ids = {}) const;

 private:
  /// Positions by the item's first label; items with none form one group.
  std::map<int, std::vector<Index>> by_class() const;

  /// Calls `visit` in parallel with each item, and the listing value to load it from.
  void for_each_item(Session& session, const std::function<void(Index, const Value&)>& visit) const;

  std::string path_;
  std::shared_ptr<const Graph> source_graph_;  ///< the source node alone
  host::Instance source_;
  Listing listing_;
  Value listing_value_;
  std::vector<Index> items_;
  std::vector<std::uint8_t> truth_outputs_;  ///< of the source
  std::shared_ptr<std::vector<Identity>> identities_;
  std::shared_ptr<std::vector<std::optional<Fingerprint>>> fingerprints_;
  std::shared_ptr<const std::vector<std::string>> groups_;
};

}  // namespace fovea

#include "report/coco_results.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

#include "support/json.hpp"

namespace fovea {

void CocoResults::read_ids(const Listing* listing) {
  if (std::exchange(listing_, listing) == listing) return;
  image_ids_.clear();
  class_ids_.clear();
  if (!listing) return;
  image_ids_ = listing->record.find("ids").texts();
  const std::vector<std::string> names = listing->classes.texts();
  const std::vector<std::string> ids = listing->record.find("class_ids").texts();
  for (std::size_t i = 0; i < std::min(names.size(), ids.size()); ++i)
    class_ids_.emplace(names[i], ids[i]);
}

void CocoResults::add(const Ticket& ticket, const Value& boxes) {
  read_ids(ticket.listed);
  const std::string name = ticket.frame < 0 ? std::string(ticket.name) : ticket.label();
  const std::string image =
      ticket.index < std::ssize(image_ids_) ? image_ids_[ticket.index] : json_text(name);
  std::string text;
  for (const Detection& box : detections_of(graph_, boxes, true)) {
    const std::string& category =
        class_ids_.try_emplace(box.label, json_text(box.label)).first->second;
    // As doubles, so that scoring the file gives exactly the figures of the evaluation.
    const std::array<double, 4> bbox{box.x1, box.y1, double{box.x2} - box.x1,
                                     double{box.y2} - box.y1};
    text += fmt::format(R"({}{{"image_id":{},"category_id":{},"bbox":[{}],"score":{}}})",
                        std::exchange(separator_, ",\n"), image, category, fmt::join(bbox, ","),
                        box.score);
  }
  file_.append(text);
}

void CocoResults::commit(Session& session) {
  file_.append(*separator_ == '[' ? "[]\n" : "\n]\n");
  file_.commit();
  session.note_written(path_);
}

}  // namespace fovea

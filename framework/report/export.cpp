#include "report/export.hpp"

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "jobs/predict.hpp"
#include "report/text.hpp"
#include "store/npy.hpp"
#include "support/names.hpp"

namespace fovea {
namespace {

std::string file_name(std::string request) {
  std::replace_if(
      request.begin(), request.end(), [](char letter) { return letter == ':' || letter == '/'; },
      '.');
  return request + ".npy";
}

/// How an item's tensor is stacked: tables by their rows, images and the like whole.
Shape stacked(const Shape& shape) {
  return shape.rank() == 3 ? Shape{1, shape[0], shape[1], shape[2]} : shape.with_rows(shape[0]);
}

}  // namespace

Export::Export(const Graph& graph, const std::string& request, const fs::path& folder)
    : port_(find_port(graph, request.substr(0, request.find(':')))),
      tensor_(request.find(':') == std::string::npos ? "" : request.substr(request.find(':') + 1)),
      file_(folder / file_name(request)),
      array_(file_) {
  array_.append(std::string(npy_header_size, ' '));
}

void Export::add(const Ticket& ticket, const Value& value) {
  const std::vector<Field> fields = value.fields();
  if (tensor_.empty() && !fields.empty()) tensor_ = fields[0].name;
  const Tensor tensor = value.find(tensor_);
  if (!tensor)
    throw Error(value.type(), " has no tensor '", tensor_, "'",
                suggestion(tensor_, names_of(fields)));
  if (!entries_.empty() && tensor.dtype() != dtype_) {
    throw Error("cannot export ", ticket.label(), ": it gives ", name_of(tensor.dtype()),
                " and earlier items ", name_of(dtype_));
  }
  dtype_ = tensor.dtype();
  array_.append({tensor.bytes().data(), tensor.bytes().size()});
  entries_.push_back({std::string(ticket.name), ticket.frame, tensor.shape()});
}

void Export::commit() {
  const Shape row = entries_.empty() ? Shape{0} : stacked(entries_[0].shape).with_rows(0);
  const bool stacks = std::all_of(entries_.begin(), entries_.end(), [&](const Entry& entry) {
    return stacked(entry.shape).with_rows(0) == row;
  });
  std::string index = "path,frame,start,stop,shape\n";
  Index start = 0;
  for (const auto& [path, frame, shape] : entries_) {
    const Index stop = start + (stacks ? stacked(shape)[0] : shape.size());
    index += message(csv_cell(path), ",", frame < 0 ? "" : message(frame), ",", start, ",", stop,
                     ",", shape.text(), "\n");
    start = stop;
  }
  array_.write_at(0, npy_header(dtype_, stacks ? row.with_rows(start) : Shape{start}));
  PendingFile table(fs::path(file_).replace_extension(".csv"));
  table.append(index);
  array_.commit();
  table.commit();
}

}  // namespace fovea

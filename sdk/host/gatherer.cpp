#include "host/gatherer.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "fovea/random.hpp"

namespace fovea::host {
namespace {

std::string column_name(const std::string& stream, const char* column) {
  return stream.empty() ? column : stream + "." + column;
}

std::string row_text(DType dtype, const Shape& shape) {
  return message(shape.row_size(), " ", name_of(dtype), " values");
}

template <class T>
void keep_only(std::vector<T>& values, std::span<const Index> kept) {
  for (std::size_t i = 0; i < kept.size(); ++i) values[i] = values[kept[i]];
  values.resize(kept.size());
}

}  // namespace

void Gatherer::Stream::add(const std::vector<Field>& fields, Index item, Index first, Index count) {
  for (const auto& [name, tensor] : fields) columns[name].append(tensor, first, count);
  items.insert(items.end(), count, item);
}

void Gatherer::Stream::add_limited(const std::vector<Field>& fields, Index item,
                                   const std::vector<Rank>& offered) {
  add(fields, item, 0, 0);  // so that the columns have their shapes even if no row is kept
  for (Index row = 0; row < std::ssize(offered); ++row) {
    const auto cutoff = cutoffs.find(offered[row].group);
    if (cutoff != cutoffs.end() && offered[row].key >= cutoff->second) continue;
    add(fields, item, row, 1);
    ranks.push_back(offered[row]);
  }
  if (ranks.size() > 2 * std::max<std::size_t>(rows_after_thinning, limit->count)) thin();
}

void Gatherer::Stream::thin() {
  std::map<int, std::vector<Index>> groups;
  for (Index row = 0; row < std::ssize(ranks); ++row) groups[ranks[row].group].push_back(row);
  std::vector<bool> wanted(ranks.size());
  for (auto& [group, rows] : groups) {
    if (std::ssize(rows) > limit->count) {
      const auto first_dropped = rows.begin() + limit->count;
      std::nth_element(rows.begin(), first_dropped, rows.end(), [&](Index a, Index b) {
        return std::tie(ranks[a].key, a) < std::tie(ranks[b].key, b);
      });
      cutoffs[group] = ranks[*first_dropped].key;
      rows.resize(limit->count);
    }
    for (const Index row : rows) wanted[row] = true;
  }
  std::vector<Index> kept;
  for (Index row = 0; row < std::ssize(wanted); ++row) {
    if (wanted[row]) kept.push_back(row);
  }
  for (auto& [name, column] : columns) column.keep(kept);
  keep_only(items, kept);
  keep_only(ranks, kept);
  rows_after_thinning = kept.size();
}

std::vector<Gatherer::Rank> Gatherer::rank(const Value& rows, const Pass::Limit& limit, Index count,
                                           std::uint64_t seed) {
  std::vector<Rank> ranks(count);
  if (limit.top_per_group) {
    const Tensor groups = expect(rows, column_name(limit.stream, "group"), {DType::i32}, {count});
    const Tensor scores = expect(rows, column_name(limit.stream, "score"), {DType::f32}, {count});
    for (Index row = 0; row < count; ++row) {
      const double score = scores.values<float>()[row];
      ranks[row] = {groups.values<int>()[row], std::isnan(score) ? HUGE_VAL : -score};
    }
  } else {
    Random random(mix(seed, limit.stream));
    for (Rank& rank : ranks) rank.key = random.uniform();
  }
  return ranks;
}

Gatherer::Stream& Gatherer::stream_for(const std::string& name, const std::vector<Field>& fields) {
  Stream& stream = streams_[name];
  for (const Pass::Limit& limit : pass_.limits) {
    if (limit.stream == name) stream.limit = &limit;
  }
  for (const auto& [column_key, tensor] : fields) {
    const Column& column = stream.columns[column_key];
    if (column_key == column_name(name, "item")) throw Error("the column name 'item' is taken");
    if (tensor.rows() != fields.front().tensor.rows()) {
      throw Error("the columns '", fields.front().name, "' and '", column_key, "' have ",
                  fields.front().tensor.rows(), " and ", tensor.rows(), " rows");
    }
    if (!column.accepts(tensor)) {
      throw Error("its '", column_key, "' have ", row_text(tensor.dtype(), tensor.shape()),
                  " each, and earlier items' have ", row_text(column.dtype(), column.shape()),
                  ". If their length follows the image's size, bring all images to one size first");
    }
    if (column.shape()[0] != std::ssize(stream.items)) {
      throw Error("earlier items lacked the column '", column_key, "'");
    }
  }
  if (stream.columns.size() != fields.size())
    throw Error("it lacks a column that earlier items had");
  return stream;
}

void Gatherer::add(const Value& rows, Index item, std::uint64_t seed) {
  std::map<std::string, std::vector<Field>> by_stream;
  for (Field& field : rows.fields()) {
    const std::size_t dot = field.name.find('.');
    by_stream[field.name.substr(0, dot == std::string::npos ? 0 : dot)].push_back(std::move(field));
  }
  for (const auto& [name, fields] : by_stream) {
    Stream& stream = stream_for(name, fields);
    const Index count = fields.front().tensor.rows();
    if (stream.limit) {
      stream.add_limited(fields, item, rank(rows, *stream.limit, count, seed));
    } else {
      stream.add(fields, item, 0, count);
    }
  }
  keep_within_budget();
}

void Gatherer::keep_within_budget() {
  while (true) {
    Index total = 0;
    Column* largest = nullptr;
    for (auto& [stream_name, stream] : streams_) {
      for (auto& [name, column] : stream.columns) {
        total += column.bytes_in_memory();
        if (!largest || column.bytes_in_memory() > largest->bytes_in_memory()) largest = &column;
      }
    }
    if (!largest || total <= most_bytes_) return;
    largest->spill();
  }
}

Value Gatherer::finish() && {
  std::vector<Field> fields;
  for (auto& [stream_name, stream] : streams_) {
    if (stream.limit) stream.thin();
    for (auto& [name, column] : stream.columns)
      fields.push_back({name, std::move(column).finish()});
    fields.push_back({column_name(stream_name, "item"), Tensor::of(std::move(stream.items))});
  }
  return {Rows::type, std::move(fields)};
}

}  // namespace fovea::host

#include "store/model_file.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <exception>
#include <filesystem>
#include <fstream>
#include <ios>
#include <new>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "store/npy.hpp"
#include "store/zip.hpp"
#include "support/installation.hpp"
#include "support/json.hpp"
#include "support/usage_error.hpp"

namespace fovea {
namespace {

constexpr int model_format = 1;
constexpr const char* manifest_entry = "manifest.json";
constexpr const char* graph_entry = "graph.yaml";

std::string checksum(std::span<const char> bytes) {
  return fmt::format("{:016x}", XXH3_64bits(bytes.data(), bytes.size()));
}

std::string_view text_of(const Tensor& bytes) {
  return {bytes.bytes().data(), bytes.bytes().size()};
}

/// Adds the tensor to the archive and returns its record for the manifest.
Json store(const Tensor& tensor, const std::string& name, std::vector<ZipEntry>& entries) {
  entries.push_back({name + ".npy", npy_header(tensor.dtype(), tensor.shape()), tensor});
  const auto sizes = tensor.shape().sizes();
  return {{"entry", entries.back().name},
          {"dtype", name_of(tensor.dtype())},
          {"shape", std::vector(sizes.begin(), sizes.end())},
          {"xxh3", checksum(tensor.bytes())}};
}

void verify(const std::string& entry, std::span<const char> bytes, const std::string& expected) {
  if (checksum(bytes) != expected) throw Error(entry, " does not match its checksum");
}

Tensor fetch(const ZipReader& zip, const nlohmann::json& record) {
  const std::string entry = record.at("entry");
  const auto* name =
      std::find(dtype_names.begin(), dtype_names.end(), record.at("dtype").get<std::string>());
  if (name == dtype_names.end()) throw Error(entry, " has an unknown element type");
  const auto dtype = static_cast<DType>(name - dtype_names.begin());
  const Shape shape(record.at("shape").get<std::vector<Index>>());
  const Tensor bytes = zip.read(entry);
  if (!text_of(bytes).starts_with(npy_header(dtype, shape)) ||
      bytes.size() - Index{npy_header_size} != shape.size() * size_of(dtype)) {
    throw Error(entry, " is not the tensor that the manifest describes");
  }
  Tensor tensor(dtype, shape, bytes.bytes().data() + npy_header_size, bytes.owner());
  verify(entry, tensor.bytes(), record.at("xxh3"));
  return tensor;
}

ModelFile read_entries(const ZipReader& zip, const nlohmann::json& manifest) {
  const Tensor graph = zip.read(graph_entry);
  verify(graph_entry, graph.bytes(), manifest.at("graph_xxh3"));
  ModelFile model{std::string(text_of(graph)), manifest.at("seed"),
                  fetch(zip, manifest.at("classes")).texts()};
  std::vector<Field> training_fields;
  for (const char* name : TrainingRecord::tensor_names) {
    if (manifest.contains(name)) training_fields.push_back({name, fetch(zip, manifest.at(name))});
  }
  model.training_record = TrainingRecord::from_value({"training", std::move(training_fields)});
  for (const auto& state : manifest.at("states")) {
    std::vector<Field> fields;
    for (const auto& record : state.at("tensors"))
      fields.push_back({record.at("name"), fetch(zip, record)});
    model.states.emplace(state.at("node"), Value(state.at("type"), std::move(fields)));
  }
  return model;
}

}  // namespace

bool is_model_file(const fs::path& file) {
  std::string start(4, '\0');
  std::error_code absent;
  if (fs::is_regular_file(file, absent))
    std::ifstream(file, std::ios::binary).read(start.data(), 4);
  return file.extension() == ".fovea" || start == "PK\3\4";
}

void refuse_to_overwrite_other_files(const std::string& output) {
  if (fs::is_regular_file(output) && fs::file_size(output) > 0 && !is_model_file(output)) {
    throw UsageError(output, " exists and is not a model, so it will not be overwritten");
  }
}

void write_model_file(const ModelFile& model, const fs::path& file) {
  refuse_to_overwrite_other_files(file);
  std::vector<ZipEntry> entries{{manifest_entry, ""}, {graph_entry, model.graph}};
  Json manifest{{"format", model_format},
                {"written_by", message("fovea ", version())},
                {"seed", model.seed},
                {"graph_xxh3", checksum(model.graph)},
                {"classes", store(Tensor::of_texts(model.classes), "classes", entries)},
                {"states", Json::array()}};
  for (const auto& [name, tensor] : model.training_record.to_value().fields())
    manifest[name] = store(tensor, name, entries);
  for (const auto& [node, state] : model.states) {
    Json tensors = Json::array();
    for (const auto& [name, tensor] : state.fields()) {
      tensors.push_back(store(tensor, message("states/", node, "/", name), entries));
      tensors.back()["name"] = name;
    }
    manifest["states"].push_back({{"node", node}, {"type", state.type()}, {"tensors", tensors}});
  }
  entries.front().head = json_text(manifest, 1);
  write_zip(entries, file);
}

ModelFile read_model_file(const fs::path& file) {
  if (!fs::is_regular_file(file)) throw Error("there is no model file ", file.string());
  int format = 0;
  try {
    const ZipReader zip(file);
    // Json preserves the order of keys, which makes parsing quadratic in their number.
    const auto manifest = nlohmann::json::parse(text_of(zip.read(manifest_entry)));
    format = manifest.at("format");
    if (format == model_format) return read_entries(zip, manifest);
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    throw Error(file.string(), " is damaged, cut short or not a Fovea model: ", error.what());
  }
  throw Error(file.string(), " has model format ", format, ", and Fovea ", version(),
              " reads format ", model_format, ". Use a newer Fovea");
}

}  // namespace fovea

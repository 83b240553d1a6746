#include "onnx/session.hpp"

#include <onnxruntime_cxx_api.h>
#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "onnx/model_bytes.hpp"
#include "onnx/operators.hpp"

namespace fovea {
namespace {

/// Never destroyed, since sessions may outlive any static.
Ort::Env& environment() {
  static Ort::Env* const shared = [] {
    auto* created = new Ort::Env(ORT_LOGGING_LEVEL_FATAL, "fovea");
    created->DisableTelemetryEvents();
    return created;
  }();
  return *shared;
}

/// The runtime converts std::bad_alloc into an ordinary status, so only the text identifies it.
void throw_if_out_of_memory(const Ort::Exception& error) {
  const std::string_view cause = error.what();
  if (cause.contains("bad_alloc") || cause.contains("Failed to allocate"))
    throw FatalError("ONNX Runtime is out of memory: ", cause);
}

Ort::Session create_session(std::span<const char> untrusted_model) {
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1);
  // Its own pools would grow with every new size of picture.
  options.DisableMemPattern();
  options.DisableCpuMemArena();
  // Without VNNI, the usual 8-bit products would saturate.
  options.AddConfigEntry("session.x64quantprecision", "1");
  // Otherwise the runtime takes bytes with "ORTM" at offset 4 for a flatbuffer.
  options.AddConfigEntry("session.load_model_format", "ONNX");
  std::string cause;
  for (const int opset_limit : {max_opset_version, fallback_opset_version}) {
    const Tensor model = sanitize_embedded_model(untrusted_model, opset_limit);
    try {
      return {environment(), model.bytes().data(), model.bytes().size(), options};
    } catch (const Ort::Exception& error) {
      throw_if_out_of_memory(error);
      cause = error.what();
    }
  }
  throw Error("ONNX Runtime ", Ort::GetVersionString(), " cannot load the model: ", cause);
}

}  // namespace

struct OnnxSession::Runtime {
  Ort::Session session;
  Ort::MemoryInfo memory = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeCPU);
};

OnnxSession::OnnxSession(std::span<const char> model)
    : runtime_(new Runtime{create_session(model)}) {
  const Ort::Session& session = runtime_->session;
  if (session.GetInputCount() != 1)
    throw Error("the model has ", session.GetInputCount(),
                " inputs, and must have one, for the image");
  const Ort::AllocatorWithDefaultOptions allocator;
  input_name_ = session.GetInputNameAllocated(0, allocator).get();
  for (std::size_t i = 0; i < session.GetOutputCount(); ++i)
    output_names_.emplace_back(session.GetOutputNameAllocated(i, allocator).get());
  const Ort::TypeInfo input = session.GetInputTypeInfo(0);
  if (input.GetONNXType() != ONNX_TYPE_TENSOR ||
      input.GetTensorTypeAndShapeInfo().GetElementType() != ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT) {
    throw Error("the model's input '", input_name_, "' must be 32-bit floats");
  }
  input_shape_ = input.GetTensorTypeAndShapeInfo().GetShape();
  if (input_shape_.size() != 4)
    throw Error("the model's input '", input_name_, "' has ", input_shape_.size(),
                " axes, and an image needs 4: batch, channels, height and width");
}

OnnxSession::~OnnxSession() = default;

std::vector<Tensor> OnnxSession::run(const Tensor& input) const {
  const Ort::Value given =
      Ort::Value::CreateTensor(runtime_->memory, const_cast<float*>(input.values<float>().data()),
                               input.size(), input.shape().sizes().data(), input.shape().rank());
  const char* input_name = input_name_.c_str();
  std::vector<const char*> names(output_names_.size());
  std::transform(output_names_.begin(), output_names_.end(), names.begin(),
                 [](const std::string& name) { return name.c_str(); });
  std::vector<Tensor> outputs;
  try {
    for (const Ort::Value& output :
         runtime_->session.Run({}, &input_name, &given, 1, names.data(), names.size())) {
      if (!output.IsTensor() || output.GetTensorTypeAndShapeInfo().GetElementType() !=
                                    ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT)
        throw Error("the layer '", names[outputs.size()], "' is not 32-bit floats");
      // A copy, since the runtime's memory belongs to the session.
      const Shape shape(output.GetTensorTypeAndShapeInfo().GetShape());
      Array<float> copy(shape);
      std::copy_n(output.GetTensorData<float>(), shape.size(), copy.data());
      outputs.push_back(std::move(copy).freeze());
    }
  } catch (const Ort::Exception& error) {
    throw_if_out_of_memory(error);
    throw Error("the model fails on an input of ", input.shape().text(),
                "; does it need another 'size'? ", error.what());
  }
  return outputs;
}

}  // namespace fovea

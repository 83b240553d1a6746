#include "core/function_node.hpp"

#include <cmath>
#include <cstddef>
#include <deque>
#include <memory>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "fovea/adapter.hpp"

namespace fovea::python {
namespace {

/// The declaration, and all that it points to.
struct FunctionNode {
  const char* kept(const std::string& text) { return texts.emplace_back(text).c_str(); }

  std::shared_ptr<py::function> function;
  std::deque<std::string> texts{};
  std::deque<std::vector<double>> default_numbers{};
  std::deque<std::vector<const char*>> default_texts{};
  std::vector<fovea_port> inputs{};
  std::vector<fovea_port> outputs{};
  std::vector<fovea_param> params{};
  fovea_node code{};
};

struct Created {
  const FunctionNode& node;
  std::shared_ptr<py::list> settings;
};

int create(const fovea_host* host, const fovea_setting* settings, const fovea_value* /*state*/,
           void** self) {
  return detail::call_with_error_status(host, [&] {
    const auto& node = *static_cast<const FunctionNode*>(*self);
    const py::gil_scoped_acquire gil;
    py::list all;
    for (const fovea_param& param : node.params) {
      py::list own;
      for (std::size_t i = 0; i < settings->count; ++i)
        param.kind == FOVEA_TEXT ? own.append(text_of(settings->texts[i]))
                                 : own.append(settings->numbers[i]);
      all.append(own);
      ++settings;
    }
    *self = new Created{node, shared_across_threads(all)};
  });
}

int process(void* self, const fovea_host* host, fovea_item* const* items, std::size_t /*count*/) {
  return detail::call_with_error_status(host, [&] {
    const auto& [node, settings] = *static_cast<const Created*>(self);
    const py::gil_scoped_acquire gil;
    py::list values;
    for (std::size_t port = 0; port < node.inputs.size(); ++port)
      values.append(to_python(Value::share(items[0]->inputs[port].values[0])));
    try {
      const py::list results = (*node.function)(*settings, values);
      for (std::size_t port = 0; port < node.outputs.size(); ++port)
        items[0]->outputs[port] = value_of(results[port]).detach();
    } catch (const py::error_already_set& error) {
      if (error.matches(PyExc_KeyboardInterrupt)) PyErr_SetInterrupt();
      if (error.matches(PyExc_MemoryError)) throw FatalError(error.what());
      throw Error(error.what());
    }
  });
}

}  // namespace

NodeType function_node(const std::string& name, const std::string& help,
                       const std::vector<PortDeclaration>& inputs,
                       const std::vector<PortDeclaration>& outputs,
                       const std::vector<ParamDeclaration>& params, const py::function& function) {
  const auto node = std::make_shared<FunctionNode>(FunctionNode{shared_across_threads(function)});
  for (const auto& [port, type] : inputs)
    node->inputs.push_back({node->kept(port), node->kept(type), "", 0});
  for (const auto& [port, type] : outputs)
    node->outputs.push_back({node->kept(port), node->kept(type), "", 0});
  for (const auto& [param, kind, is_list, numbers, texts] : params) {
    auto& pointers = node->default_texts.emplace_back();
    for (const std::string& text : texts) pointers.push_back(node->kept(text));
    node->params.push_back({node->kept(param),
                            "",
                            kind,
                            is_list ? 1 : 0,
                            {numbers.size() + texts.size(),
                             node->default_numbers.emplace_back(numbers).data(), pointers.data()},
                            -HUGE_VAL,
                            HUGE_VAL,
                            nullptr});
  }
  fovea_node& code = node->code;
  code.struct_size = sizeof code;
  code.name = node->kept(name);
  code.help = node->kept(help);
  code.kind = FOVEA_TRANSFORM;
  code.batch = 1;
  std::tie(code.input_count, code.inputs) = std::pair(node->inputs.size(), node->inputs.data());
  std::tie(code.output_count, code.outputs) = std::pair(node->outputs.size(), node->outputs.data());
  std::tie(code.param_count, code.params) = std::pair(node->params.size(), node->params.data());
  code.create = create;
  code.destroy = [](void* self) { delete static_cast<Created*>(self); };
  code.process = process;
  return {host::describe(code), "Python", &code, node};
}

}  // namespace fovea::python

// The extension module under the paddle_mlir package.

#include "Binding.h"
#include "Gil.h"
#include "paddle-mlir/Dialect/HostTensor.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Paddle/Functions.h"
#include "paddle-mlir/Driver/Library.h"
#include "paddle-mlir/Driver/Model.h"
#include "paddle-mlir/Driver/Verify.h"
#include "paddle-mlir/Format/Dtype.h"
#include "paddle-mlir/Runtime/Interrupt.h"

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include <numeric>
#include <pthread.h>

using namespace mlir::paddle;
using namespace mlir::paddle::python;
namespace nb = nanobind;

namespace {
struct Executable {
  std::shared_ptr<const runtime::Executable> code;
  int threads;
};

struct StateHolder {
  /// Declared first, since it must outlive the state.
  std::shared_ptr<const runtime::Executable> code;
  std::unique_ptr<runtime::Session> state;
};

/// The address, dtype and shape of a row-major array.
using Array = std::tuple<uintptr_t, std::string, std::vector<int64_t>>;
} // namespace

static mlir::StringRef view(const nb::bytes &bytes) {
  return {bytes.c_str(), bytes.size()};
}

static nb::bytes serialize(const runtime::Executable &executable) {
  std::vector<std::string_view> pieces = executable.serialize();
  size_t size = 0;
  for (std::string_view piece : pieces)
    size += piece.size();
  nb::bytes result(nullptr, size);
  char *next = PyBytes_AsString(result.ptr());
  for (std::string_view piece : pieces)
    next = llvm::copy(piece, next);
  return result;
}

static nb::bytes toBytecode(const Model &model) {
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  check(model.toBytecode(stream));
  return nb::bytes(bytes.data(), bytes.size());
}

static int32_t checkSignals(void *released) {
  return static_cast<ReleasedGil *>(released)->checkSignals();
}

static nb::list describePorts(const std::vector<runtime::Port> &ports) {
  nb::list result;
  for (const runtime::Port &port : ports)
    result.append(nb::make_tuple(toText(port.name), port.dtype, port.shape));
  return result;
}

/// The bytes and the shape, or None without data. `width` is an element's size.
static nb::object toPython(const runtime::Output &output, size_t width) {
  if (!output.data)
    return nb::none();
  using Owner = std::shared_ptr<void>;
  nb::capsule owner(new Owner(output.data), [](void *held) noexcept {
    delete static_cast<Owner *>(held);
  });
  size_t bytes = std::accumulate(output.shape.begin(), output.shape.end(),
                                 width, std::multiplies());
  return nb::make_tuple(
      nb::ndarray<nb::numpy, uint8_t>(output.data.get(), {bytes}, owner),
      output.shape);
}

/// Of an executable or a session. `widths` has the element sizes of the
/// outputs. Only the main thread `handlesSignals`.
template <typename Runner>
static nb::list run(const Runner &runner, const std::vector<Array> &arrays,
                    const std::vector<size_t> &widths, bool handlesSignals) {
  std::vector<runtime::Input> inputs;
  inputs.reserve(arrays.size());
  for (const auto &[address, dtype, shape] : arrays)
    inputs.push_back({std::bit_cast<const void *>(address), dtype, shape});
  std::vector<runtime::Output> outputs;
  std::string error;
  {
    ReleasedGil released;
    runtime::InterruptScope interrupt(handlesSignals ? checkSignals : nullptr,
                                      &released);
    if constexpr (std::is_same_v<Runner, StateHolder>)
      error = runner.state->run(inputs, outputs);
    else
      error = runner.code->run(inputs, outputs);
  }
  if (PyErr_Occurred())
    throw nb::python_error();
  if (!error.empty())
    throw Refusal{"error: " + error};
  nb::list result;
  for (auto [output, width] : llvm::zip(outputs, widths))
    result.append(toPython(output, width));
  return result;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro declares it.
NB_MODULE(_native, m) {
  m.attr("Error") = nb::steal(PyErr_NewExceptionWithDoc(
      "paddle_mlir.Error", "A refusal, with the diagnostic as its text.",
      nullptr, nullptr));
  nb::register_exception_translator(
      [](const std::exception_ptr &thrown, void *type) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Refusal &refusal) {
          PyErr_SetObject(static_cast<PyObject *>(type),
                          toText(refusal.message).ptr());
        }
      },
      m.attr("Error").ptr());

  // What a daemon thread still holds at exit is no leak.
  nb::set_leak_warnings(false);
  Py_AtExit(CompilerStep::waitForAll);
  pthread_atfork(nullptr, nullptr, CompilerStep::forgetAll);

  using Released = nb::call_guard<CompilerStep>;
  nb::class_<Model>(m, "Model")
      .def_static(
          "load",
          [](const nb::bytes &path) { return unwrap(Model::load(view(path))); })
      .def("save",
           [](const Model &model, const nb::bytes &path, int64_t opset,
              bool externalData) {
             check(model.save(view(path), {opset, externalData}));
           })
      .def("set_shapes",
           [](Model &model, const std::vector<std::string> &shapes) {
             check(model.setShapes(shapes));
           })
      .def("to_bytecode", toBytecode)
      .def_static("from_bytecode",
                  [](const nb::bytes &bytes) {
                    return unwrap(Model::fromBytecode(view(bytes)));
                  })
      .def("find_inputs",
           [](const Model &model, const std::string &attribute) {
             nb::list result;
             for (const std::string &name : model.findInputs(attribute))
               result.append(toText(name));
             return result;
           })
      .def(
          "run_passes",
          [](Model &model, const std::string &pipeline) {
            check(model.runPasses(pipeline));
          },
          Released())
      .def(
          "compile",
          [](Model &model, std::vector<std::string> shapes, int threads,
             std::string cpu, bool optimize,
             std::vector<std::string> overridden, bool winograd,
             std::string precision, std::vector<std::string> state) {
            return Executable{unwrap(model.compile({std::move(shapes),
                                                    threads,
                                                    std::move(cpu),
                                                    optimize,
                                                    std::move(overridden),
                                                    winograd,
                                                    {},
                                                    std::move(precision),
                                                    std::move(state)})),
                              threads};
          },
          Released())
      .def("set_dims",
           [](Model &model, const std::vector<std::string> &dims) {
             check(model.setDims(dims));
           })
      .def("set_constant",
           [](Model &model, const std::string &input, const std::string &dtype,
              const std::vector<int64_t> &shape, const nb::bytes &data) {
             mlir::Type type = getDtype(model.getModule().getContext(), dtype);
             if (!type)
               throw Refusal{"error: the constant '" + input + "' is " + dtype +
                             ", which no model takes"};
             auto bytes = std::make_shared<std::string>(view(data));
             check(model.setConstant(
                 input, HostTensor(mlir::RankedTensorType::get(shape, type),
                                   {bytes->data(), bytes->size()}, bytes)));
           })
      .def("cut",
           [](const Model &model, const std::vector<std::string> &inputs,
              const std::vector<std::string> &outputs) {
             return unwrap(model.cut(inputs, outputs));
           })
      .def("set_engine",
           [](Model &model, bool explainMisses, const std::string &explainAt,
              bool countHits, bool verify, std::vector<std::string> disabled) {
             model.getEngineSettings() = {
                 .explainMisses = explainMisses || !explainAt.empty(),
                 .countHits = countHits,
                 .disabled = std::move(disabled),
                 .verify = verify ? verifyRewrite : nullptr,
                 .explainAt = explainAt};
           })
      .def("set_strict",
           [](Model &model, bool strict) {
             model.getEngineSettings().strict = strict;
           })
      .def("summarize_verification",
           [](Model &model) {
             return model.getEngineSettings().summarizeVerification();
           })
      .def("count_verified",
           [](Model &model) {
             const EngineSettings &settings = model.getEngineSettings();
             return std::vector{settings.verified, settings.unchecked};
           })
      .def("list_loaded_patterns",
           [](Model &model) {
             auto names = model.getEngineSettings().loaded.keys();
             return std::vector<std::string>(names.begin(), names.end());
           })
      .def("check_disabled_names",
           [](Model &model) {
             return model.getEngineSettings().checkDisabledNames();
           })
      .def("count_ops", &Model::countOps)
      .def("text", &Model::str)
      .def("take_warnings", [](Model &model) {
        nb::list result;
        for (const std::string &warning : model.takeWarnings())
          result.append(toText(warning));
        return result;
      });

  m.attr("needs_shapes_hint") = needsShapesHint.str();
  bindGraph(m);
  bindInterface(m);
  bindPatterns(m);
  bindRecorder(m);
  m.def("list_functions", [] {
    std::map<std::string, size_t> operandCounts;
    for (const PaddleFunction &function : getPaddleFunctions())
      if (!function.isComposite)
        operandCounts[function.name.str()] = function.operands.size();
    return operandCounts;
  });
  // For each, how many operands it has, and its attributes.
  m.def("list_composites", [] {
    std::map<std::string, std::pair<size_t, std::vector<std::string>>> all;
    for (const PaddleFunction &function : getPaddleFunctions())
      if (function.isComposite)
        all[function.name.str()] = {
            function.operands.size(),
            {function.attributes.begin(), function.attributes.end()}};
    return all;
  });

  nb::class_<Executable>(m, "Executable")
      .def_static("load",
                  [](const nb::bytes &path, int threads) {
                    return Executable{unwrap(loadLibrary(view(path), threads)),
                                      threads};
                  })
      .def("__getstate__",
           [](const Executable &self) {
             return std::pair(serialize(*self.code), self.threads);
           })
      .def("__setstate__",
           [](Executable &self, const std::pair<nb::bytes, int> &state) {
             const auto &[bytes, threads] = state;
             new (&self) Executable{
                 unwrap(loadExecutable(view(bytes), threads)), threads};
           })
      .def("inputs",
           [](const Executable &self) {
             return describePorts(self.code->getDescription().inputs);
           })
      .def("outputs",
           [](const Executable &self) {
             return describePorts(self.code->getDescription().outputs);
           })
      .def("states",
           [](const Executable &self) {
             std::vector<std::pair<int64_t, int64_t>> pairs;
             for (const runtime::State &state :
                  self.code->getDescription().states)
               pairs.emplace_back(state.input, state.output);
             return pairs;
           })
      .def("seed", [](const Executable &self,
                      uint64_t seed) { self.code->setSeed(seed); })
      .def("assumes_ranks",
           [](const Executable &self) {
             return llvm::any_of(self.code->getDescription().messages,
                                 [](llvm::StringRef message) {
                                   return message.ends_with(needsShapesHint);
                                 });
           })
      .def("session",
           [](const Executable &self) {
             StateHolder session = {self.code, self.code->createSession()};
             if (!session.state)
               throw Refusal{
                   "error: the system refused the memory for a session"};
             return session;
           })
      .def("run", run<Executable>);

  nb::class_<StateHolder>(m, "Session")
      .def("run", run<StateHolder>)
      .def("get_state",
           [](const StateHolder &self, int64_t position, size_t width) {
             return toPython(self.state->getState(position), width);
           });
}

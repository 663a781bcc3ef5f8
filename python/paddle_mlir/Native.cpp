// The extension module under the paddle_mlir package.

#include "Binding.h"
#include "paddle-mlir/Dialect/Paddle/Functions.h"
#include "paddle-mlir/Driver/Library.h"
#include "paddle-mlir/Driver/Model.h"
#include "paddle-mlir/Driver/Verify.h"

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include <numeric>

using namespace mlir::paddle;
using namespace mlir::paddle::python;
namespace nb = nanobind;

namespace {
struct Executable {
  std::shared_ptr<const runtime::Executable> code;
};

/// A module as it once was, which lives no longer than its model.
struct Snapshot {
  mlir::OwningOpRef<mlir::ModuleOp> module;
};

/// The address, dtype and shape of a row-major array.
using Array = std::tuple<uintptr_t, std::string, std::vector<int64_t>>;
} // namespace

/// Names come from model files, and need not be UTF-8.
static nb::object toText(const std::string &bytes) {
  return nb::steal(PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes),
                                        "backslashreplace"));
}

static nb::list describePorts(const std::vector<runtime::Port> &ports) {
  nb::list result;
  for (const runtime::Port &port : ports)
    result.append(nb::make_tuple(toText(port.name), port.dtype, port.shape));
  return result;
}

/// Returns the bytes and the shape of each output. `widths` has their element
/// sizes.
static nb::list run(const Executable &executable,
                    const std::vector<Array> &arrays,
                    const std::vector<size_t> &widths) {
  std::vector<runtime::Input> inputs;
  inputs.reserve(arrays.size());
  for (const auto &[address, dtype, shape] : arrays)
    inputs.push_back({std::bit_cast<const void *>(address), dtype, shape});
  std::vector<runtime::Output> outputs;
  {
    nb::gil_scoped_release released;
    if (std::string error = executable.code->run(inputs, outputs);
        !error.empty())
      throw Refusal{"error: " + error};
  }
  nb::list result;
  for (auto [output, width] : llvm::zip(outputs, widths)) {
    using Owner = std::shared_ptr<void>;
    nb::capsule owner(new Owner(output.data), [](void *held) noexcept {
      delete static_cast<Owner *>(held);
    });
    size_t bytes = std::accumulate(output.shape.begin(), output.shape.end(),
                                   width, std::multiplies());
    result.append(nb::make_tuple(
        nb::ndarray<nb::numpy, uint8_t>(output.data.get(), {bytes}, owner),
        output.shape));
  }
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

  using Released = nb::call_guard<nb::gil_scoped_release>;
  auto toPath = [](const nb::bytes &path) {
    return mlir::StringRef(path.c_str(), path.size());
  };
  nb::class_<Snapshot> snapshot(m, "Snapshot");
  nb::class_<Model>(m, "Model")
      .def_static("load",
                  [=](const nb::bytes &path) {
                    return unwrap(Model::load(toPath(path)));
                  })
      .def("save",
           [=](const Model &model, const nb::bytes &path, int64_t opset,
               bool externalData) {
             check(model.save(toPath(path), {opset, externalData}));
           })
      .def("set_shapes",
           [](Model &model, const std::vector<std::string> &shapes) {
             check(model.setShapes(shapes));
           })
      .def(
          "snapshot",
          [](const Model &model) {
            return Snapshot{model.getModule().clone()};
          },
          nb::keep_alive<0, 1>())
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
             std::vector<std::string> overridden, const Snapshot &source,
             bool winograd) {
            return Executable{unwrap(
                model.compile({std::move(shapes), threads, std::move(cpu),
                               optimize, std::move(overridden), winograd},
                              *source.module))};
          },
          Released())
      .def(
          "apply_patterns",
          [](Model &model, const std::vector<std::string> &files) {
            check(model.applyPatterns(files));
          },
          Released())
      .def("set_engine",
           [](Model &model, bool explainMisses, bool verify,
              std::vector<std::string> disabled) {
             model.getEngineSettings() = {.explainMisses = explainMisses,
                                          .disabled = std::move(disabled),
                                          .verify =
                                              verify ? verifyRewrite : nullptr};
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

  bindRecorder(m);
  m.def("list_functions", [] {
    std::map<std::string, size_t> operandCounts;
    for (const PaddleFunction &function : getPaddleFunctions())
      operandCounts[function.name.str()] = function.operands.size();
    return operandCounts;
  });

  nb::class_<Executable>(m, "Executable")
      .def_static("load",
                  [=](const nb::bytes &path, int threads) {
                    return Executable{
                        unwrap(loadLibrary(toPath(path), threads))};
                  })
      .def("inputs",
           [](const Executable &self) {
             return describePorts(self.code->getDescription().inputs);
           })
      .def("outputs",
           [](const Executable &self) {
             return describePorts(self.code->getDescription().outputs);
           })
      .def("run", run);
}

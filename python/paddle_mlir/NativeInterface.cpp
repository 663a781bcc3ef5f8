// What the package needs to fit in with other programs: models as bytes, their
// declarations and drawings, and tensors of other libraries.

#include "Binding.h"
#include "Gil.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Driver/Drawing.h"
#include "paddle-mlir/Driver/Model.h"
#include "paddle-mlir/Format/Npy.h"
#include "paddle-mlir/Format/Onnx/Metadata.h"

#include "llvm/Support/Threading.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::python;
namespace nb = nanobind;

static StringRef view(const nb::bytes &bytes) {
  return {bytes.c_str(), bytes.size()};
}

static func::FuncOp getFunction(const Model &model) {
  // The diagnostic would stay with the model, and join its next error.
  ScopedDiagnosticHandler quiet(model.getModule().getContext(),
                                [](Diagnostic &) {});
  if (func::FuncOp function =
          getModelFunction(model.getModule()).value_or(nullptr))
    return function;
  throw Refusal{"error: the module is not a model: it needs one function, or "
                "one called 'main'"};
}

static nb::list toPython(const std::vector<DeclaredPort> &ports) {
  nb::list result;
  for (const DeclaredPort &port : ports) {
    nb::list names;
    for (const std::string &name : port.dimNames)
      names.append(toText(name));
    result.append(nb::make_tuple(toText(port.name),
                                 port.element ? getDtypeName(port.element) : "",
                                 port.sizes, names, port.hasDefault));
  }
  return result;
}

static nb::tuple describeMetadata(const Model &model) {
  OnnxMetadata metadata = getOnnxMetadata(getFunction(model));
  nb::dict entries;
  for (const auto &[key, value] : metadata.entries)
    entries[toText(key)] = toText(value);
  return nb::make_tuple(toText(metadata.producer), toText(metadata.graphName),
                        toText(metadata.domain), toText(metadata.description),
                        toText(metadata.graphDescription), metadata.version,
                        entries);
}

/// The bits of a DLPack tensor of bfloat16, which NumPy refuses to import. None
/// for any other object.
static nb::object viewBfloat16(nb::handle object) {
  using Tensor = nb::ndarray<nb::ro, nb::device::cpu>;
  constexpr nb::dlpack::dtype bfloat16 = {
      static_cast<uint8_t>(nb::dlpack::dtype_code::Bfloat), 16, 1};
  Tensor tensor;
  if (!nb::try_cast(object, tensor, /*convert=*/false) ||
      tensor.dtype() != bfloat16)
    return nb::none();
  nb::capsule owner(new Tensor(tensor), [](void *held) noexcept {
    delete static_cast<Tensor *>(held);
  });
  std::vector<size_t> shape(tensor.shape_ptr(),
                            tensor.shape_ptr() + tensor.ndim());
  return nb::cast(nb::ndarray<nb::numpy, const uint16_t>(
      static_cast<const uint16_t *>(tensor.data()), shape.size(), shape.data(),
      owner, tensor.stride_ptr()));
}

void python::bindInterface(nb::module_ &m) {
  m.attr("version") =
#include "Version.inc"
      ;
  m.def("read_onnx", [](const nb::bytes &bytes) {
    return unwrap(Model::fromOnnx(view(bytes)));
  });
  m.def("describe_inputs", [](const Model &model) {
    return toPython(getDeclaredInputs(getFunction(model)));
  });
  m.def("describe_outputs", [](const Model &model) {
    return toPython(getDeclaredOutputs(getFunction(model)));
  });
  m.def("describe_metadata", describeMetadata);
  m.def("draw", [](const Model &model, const nb::bytes &path, bool whole) {
    StringRef file = view(path);
    CompilerStep step;
    check(drawGraph(getFunction(model), file, whole));
  });
  m.def("write_library",
        [](Model &model, const nb::bytes &path, std::vector<std::string> shapes,
           std::string cpu, bool optimize, bool winograd, std::string precision,
           std::vector<std::string> state) {
          StringRef file = view(path);
          CompilerStep step;
          check(model.compileToFile({.shapes = std::move(shapes),
                                     .cpu = std::move(cpu),
                                     .optimize = optimize,
                                     .winograd = winograd,
                                     .precision = std::move(precision),
                                     .state = std::move(state)},
                                    file));
        });
  m.def("view_bfloat16", viewBfloat16);
  m.def("count_cores", [] {
    return llvm::heavyweight_hardware_concurrency().compute_thread_count();
  });
}

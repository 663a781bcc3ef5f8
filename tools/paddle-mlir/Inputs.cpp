#include "Inputs.h"
#include "Commands.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Format/Npy.h"

#include "llvm/ADT/StringExtras.h"

#include <random>

using namespace mlir;
using namespace mlir::paddle;

/// For a random input's dynamic axes but the first. A multiple of 32 suits
/// networks that halve and double an image.
constexpr int64_t defaultSize = 64;

/// Floats are normal. Integers are 0 or 1, which serve as indices and as masks.
static HostTensor makeRandom(MLIRContext *context, const runtime::Port &port,
                             std::mt19937 &random, bool isQuiet) {
  std::vector<int64_t> shape = port.shape;
  for (auto [axis, size] : llvm::enumerate(shape))
    if (size == runtime::dynamicSize)
      size = axis == 0 ? 1 : defaultSize;
  if (shape != port.shape && !isQuiet)
    llvm::errs() << "note: the random input '" << port.name << "' has shape "
                 << describeShape(shape) << "; --shape sets another\n";
  HostTensor tensor(
      RankedTensorType::get(shape, getDtype(context, port.dtype)));
  std::normal_distribution<double> normal;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    double value = normal(random);
    tensor.set(i, {.real = value, .integer = value > 0});
  }
  return tensor;
}

void Inputs::add(const HostTensor &tensor) {
  Type element = tensor.getType().getElementType();
  void *data = memory
                   .emplace_back(runtime::allocateAligned(
                       tensor.size() * getByteWidth(element)))
                   .get();
  if (!data)
    llvm::report_bad_alloc_error("an input does not fit in memory");
  tensor.copyTo(static_cast<char *>(data));
  inputs.push_back({data, getDtypeName(element), tensor.getType().getShape()});
}

llvm::Expected<Inputs> Inputs::gather(MLIRContext *context,
                                      ArrayRef<runtime::Port> ports,
                                      ArrayRef<std::string> files,
                                      bool fillRandomly, unsigned draw) {
  auto names = llvm::map_to_vector(
      ports, [](const runtime::Port &port) { return port.name; });
  llvm::StringMap<StringRef> paths;
  for (StringRef file : files) {
    auto [name, path] = file.split('=');
    if (path.empty())
      return refuse("'" + file + "' is not an input such as x=x.npy");
    if (!llvm::is_contained(names, name))
      return refuse("the model has no input '" + name +
                    "'; its inputs are: " + llvm::join(names, ", "));
    if (!paths.try_emplace(name, path).second)
      return refuse("input '" + name + "' is given twice");
  }
  Inputs result;
  std::mt19937 random(std::mt19937::default_seed + draw);
  for (const runtime::Port &port : ports) {
    if (!paths.contains(port.name) && !fillRandomly)
      return refuse("input '" + port.name + "' is missing: give --input " +
                    port.name + "=FILE.npy, or --random-inputs");
    llvm::Expected<HostTensor> tensor =
        paths.contains(port.name) ? readNpy(context, paths[port.name])
                                  : makeRandom(context, port, random, draw > 0);
    if (!tensor)
      return refuse(llvm::toString(tensor.takeError()));
    result.add(*tensor);
  }
  return result;
}

llvm::Expected<std::vector<runtime::Output>>
Inputs::run(const runtime::Executable &executable,
            std::vector<runtime::StepProfile> *profile) const {
  std::vector<runtime::Output> outputs;
  if (std::string error = executable.run(inputs, outputs, profile);
      !error.empty())
    return refuse(error);
  return outputs;
}

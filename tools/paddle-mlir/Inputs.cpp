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

/// The size that a name stands for. Exporters write sums such as "past + new",
/// whose parts count as names or numbers of their own.
static int64_t chooseSize(StringRef name, int64_t usual,
                          llvm::StringMap<int64_t> &sizes) {
  if (int64_t number = 0; !name.getAsInteger(10, number))
    return std::clamp<int64_t>(number, 0, INT32_MAX);
  if (auto [first, rest] = name.split('+');
      !rest.empty() && !sizes.contains(name))
    return chooseSize(first.trim(), usual, sizes) +
           chooseSize(rest.trim(), usual, sizes);
  return name.empty() ? usual : sizes.try_emplace(name, usual).first->second;
}

/// Floats are normal. Integers are 0 or 1, which serve as indices and as masks.
static HostTensor makeRandom(MLIRContext *context, const runtime::Port &port,
                             llvm::StringMap<int64_t> &namedSizes,
                             std::mt19937 &random, bool isQuiet) {
  std::vector<int64_t> shape = port.shape;
  for (auto [axis, size] : llvm::enumerate(shape))
    if (size == runtime::dynamicSize)
      size = chooseSize(axis < port.dimNames.size() ? port.dimNames[axis] : "",
                        axis == 0 ? 1 : defaultSize, namedSizes);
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
                                      bool fillRandomly, unsigned draw,
                                      ArrayRef<runtime::State> states) {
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
  // The files come first, since their sizes bind the names.
  llvm::StringMap<int64_t> namedSizes;
  llvm::StringMap<HostTensor> given;
  for (const runtime::Port &port : ports) {
    if (!paths.contains(port.name))
      continue;
    llvm::Expected<HostTensor> tensor = readNpy(context, paths[port.name]);
    if (!tensor)
      return refuse(llvm::toString(tensor.takeError()));
    given.try_emplace(port.name, *tensor);
    for (auto [name, size] :
         llvm::zip(port.dimNames, tensor->getType().getShape()))
      namedSizes.try_emplace(name, size);
  }
  auto isState = [&](size_t position) {
    return llvm::any_of(states, [&](const runtime::State &state) {
      return std::cmp_equal(state.input, position);
    });
  };
  for (const runtime::State &state : states)
    if (const auto &names = ports[state.input].dimNames;
        state.axis >= 0 && state.axis < std::ssize(names))
      namedSizes.try_emplace(names[state.axis], 0);
  Inputs result;
  std::mt19937 random(std::mt19937::default_seed + draw);
  for (auto [position, port] : llvm::enumerate(ports)) {
    if (auto file = given.find(port.name); file != given.end())
      result.add(file->second);
    else if (isState(position))
      result.inputs.emplace_back();
    else if (fillRandomly)
      result.add(makeRandom(context, port, namedSizes, random, draw > 0));
    else
      return refuse("input '" + port.name + "' is missing: give --input " +
                    port.name + "=FILE.npy, or --random-inputs");
  }
  return result;
}

llvm::Expected<std::vector<runtime::Output>>
Inputs::run(const runtime::Executable &executable,
            std::vector<runtime::StepProfile> *profile) const {
  std::vector<runtime::Output> outputs;
  ArrayRef<runtime::State> states = executable.getDescription().states;
  std::unique_ptr<runtime::Session> session =
      states.empty() ? nullptr : executable.createSession();
  if (std::string error = session ? session->run(inputs, outputs, profile)
                                  : executable.run(inputs, outputs, profile);
      !error.empty())
    return refuse(error);
  if (!session)
    return outputs;
  for (const runtime::State &state : states) {
    outputs[state.output] = session->getState(state.input);
    if (!outputs[state.output].data)
      return refuse("there is not enough memory for the outputs");
  }
  return outputs;
}

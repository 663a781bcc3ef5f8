// `compare`: runs two models on the same inputs. If their outputs differ, both
// run again with every tensor that they share by name as an output.

#include "../Progress.h"
#include "Commands.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Driver/Inspection.h"
#include "paddle-mlir/Format/Dtype.h"

using namespace mlir;
using namespace mlir::paddle;

constexpr double secondsToMeasure = 0.5;

namespace {
/// What both models are run on. The first one's inputs decide the random
/// values.
struct Feed {
  /// As "name=file.npy".
  ArrayRef<std::string> files;
  /// Holds the types of both models' outputs, so that those can be compared.
  MLIRContext *context;
  std::vector<runtime::Port> ports = {};
  std::optional<Inputs> inputs = {};
};

/// One of the two models, compiled and run.
struct Side {
  llvm::Error run(ModuleOp source = {});
  /// Null if there is no such output.
  const HostTensor *find(StringRef name) const;

  Model &model;
  StringRef whose;
  const CompileOptions &options;
  Feed &feed;
  std::shared_ptr<const runtime::Executable> executable = {};
  std::vector<HostTensor> outputs = {};
};
} // namespace

llvm::Error Side::run(ModuleOp source) {
  MLIRContext *context = model.getModule().getContext();
  if (llvm::Error error =
          withProgress("Compiling the " + whose.str() + " model", context, [&] {
            return model.compile(options, source).moveInto(executable);
          }))
    return error;
  executable->setSeed(0);
  const std::vector<runtime::Port> &own = executable->getDescription().inputs;
  if (!feed.inputs) {
    feed.ports = own;
    if (llvm::Error error =
            Inputs::gather(feed.context, own, feed.files, /*fillRandomly=*/true)
                .moveInto(feed.inputs))
      return error;
  }
  if (!std::ranges::equal(feed.ports, own, {}, &runtime::Port::name,
                          &runtime::Port::name))
    return refuse(
        "the two models must have the same inputs, in the same order");
  return runModel(feed.context, *executable, *feed.inputs, whose)
      .moveInto(outputs);
}

const HostTensor *Side::find(StringRef name) const {
  for (auto [port, tensor] :
       llvm::zip_equal(executable->getDescription().outputs, outputs))
    if (port.name == name)
      return &tensor;
  return nullptr;
}

/// How the first output of `first` that `second` has too differs, or "".
static std::string findDifference(const Side &first, const Side &second) {
  for (const runtime::Port &port : first.executable->getDescription().outputs) {
    const HostTensor *a = first.find(port.name), *b = second.find(port.name);
    double error = b ? measureError(*a, *b) : 0;
    if (error > getTolerance(a->getType().getElementType()))
      return "'" + port.name + "', which " + describeMismatch(*a, *b, error);
  }
  return "";
}

static void setOutputs(Inspection &copy, ArrayRef<std::string> names) {
  Inspection::Tensors tensors = copy.listTensors();
  Builder b(copy.function);
  copy.function.front().getTerminator()->setOperands(llvm::map_to_vector(
      names, [&](const std::string &name) { return tensors.lookup(name); }));
  updateSignature(copy.function);
  copy.function.setAllResultAttrs(
      llvm::map_to_vector(names, [&](StringRef name) {
        return b.getDictionaryAttr(
            b.getNamedAttr(nameAttrName, b.getStringAttr(name)));
      }));
}

static llvm::Expected<std::string> findFirstDifference(Side &first,
                                                       Side &second) {
  std::unique_ptr<Inspection> a, b;
  if (llvm::Error error = first.model.inspect(ModelForm::Converted).moveInto(a))
    return error;
  if (llvm::Error error =
          second.model.inspect(ModelForm::Converted).moveInto(b))
    return error;
  // A weight that a rewrite has changed is no fault, but what comes of it may
  // be.
  auto isComputed = [](Value value) {
    return value && isa<RankedTensorType>(value.getType()) &&
           value.getDefiningOp() && !HostTensor::get(value);
  };
  std::vector<std::string> shared;
  Inspection::Tensors others = b->listTensors();
  for (auto &[name, value] : a->listTensors())
    if (isComputed(value) && isComputed(others.lookup(name)))
      shared.push_back(name);
  if (shared.empty())
    return "";
  setOutputs(*a, shared);
  setOutputs(*b, shared);
  if (llvm::Error error = first.run(*a->module))
    return error;
  if (llvm::Error error = second.run(*b->module))
    return error;
  return findDifference(first, second);
}

llvm::Error paddle::compareModels(Model &firstModel, Model &secondModel,
                                  const CompileOptions &options,
                                  ArrayRef<std::string> inputs) {
  CompileOptions feeding = options;
  for (StringRef input : inputs)
    feeding.overridden.push_back(input.split('=').first.str());
  Feed feed = {inputs, firstModel.getModule().getContext()};
  Side first = {firstModel, "first", feeding, feed},
       second = {secondModel, "second", feeding, feed};
  for (Side *side : {&first, &second}) {
    if (llvm::Error error = side->run())
      return error;
    auto times = timeRuns(*side->executable, *feed.inputs, secondsToMeasure);
    if (!times)
      return times.takeError();
    llvm::outs() << llvm::formatv("the {0} model takes {1:f3} ms\n",
                                  side->whose,
                                  (*times)[times->size() / 2] * 1e3);
  }
  for (const runtime::Port &port : first.executable->getDescription().outputs)
    if (!second.find(port.name))
      return refuse("the second model has no output '" + port.name + "'");
  std::string outputs = findDifference(first, second);
  if (outputs.empty()) {
    for (const runtime::Port &port : first.executable->getDescription().outputs)
      llvm::outs() << llvm::formatv(
          "output '{0}' matches, with an error of {1:e1}\n", port.name,
          measureError(*first.find(port.name), *second.find(port.name)));
    return llvm::Error::success();
  }
  llvm::Expected<std::string> earliest = findFirstDifference(first, second);
  if (!earliest)
    return earliest.takeError();
  llvm::outs() << "the first tensor that differs is "
               << (earliest->empty() ? outputs : *earliest) << "\n";
  return refuse("the models differ in the output " + outputs);
}

// `info`: a model's inputs, outputs and ops, as text or JSON.

#include "../Progress.h"
#include "Commands.h"
#include "paddle-mlir/CodeGen/Support.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Format/Npy.h"

#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace mlir::paddle;
namespace json = llvm::json;

namespace {
struct Port {
  std::string name;
  /// Null unless it is a tensor of numbers.
  TensorType type;

  Port(std::string name, Type any)
      : name(std::move(name)), type(dyn_cast<TensorType>(any)) {
    if (type && !type.getElementType().isIntOrFloat())
      type = nullptr;
  }
};

struct Report {
  std::vector<Port> inputs, outputs;
  std::map<std::string, int64_t> counts;
  bool lacksWeights = false;
  SmallVector<Obstacle> obstacles;
};
} // namespace

static void printPorts(StringRef title, ArrayRef<Port> ports) {
  llvm::outs() << title << ":\n";
  for (const auto &[name, type] : ports)
    llvm::outs() << "  " << name << ": "
                 << (type ? getDtypeName(type.getElementType()) + " " +
                                describeShape(type)
                          : "unknown")
                 << "\n";
}

static void printText(const Report &report) {
  printPorts("inputs", report.inputs);
  printPorts("outputs", report.outputs);
  llvm::outs() << "ops:\n";
  for (const auto &[name, count] : report.counts)
    llvm::outs() << llvm::formatv("  {0,6}  {1}\n", count, name);
  if (report.lacksWeights)
    llvm::outs() << "weights: their file is missing\n";
}

static json::Array describePorts(ArrayRef<Port> ports) {
  json::Array result;
  for (const auto &[name, type] : ports) {
    json::Object port{
        {"name", json::fixUTF8(name)}, {"dtype", nullptr}, {"shape", nullptr}};
    if (type)
      port["dtype"] = getDtypeName(type.getElementType());
    if (type && type.hasRank())
      port["shape"] =
          json::Array(llvm::map_range(type.getShape(), [](int64_t size) {
            return ShapedType::isDynamic(size) ? json::Value(nullptr) : size;
          }));
    result.push_back(std::move(port));
  }
  return result;
}

static void printJson(const Report &report) {
  json::Object ops;
  for (const auto &[name, count] : report.counts)
    ops[json::fixUTF8(name)] = count;
  json::Array unsupported;
  for (const Obstacle &obstacle : report.obstacles)
    unsupported.push_back(
        json::Object{{"reason", json::fixUTF8(obstacle.reason)},
                     {"count", obstacle.count},
                     {"first_at", json::fixUTF8(describe(obstacle.loc))}});
  json::Value whole = json::Object{{"inputs", describePorts(report.inputs)},
                                   {"outputs", describePorts(report.outputs)},
                                   {"ops", std::move(ops)},
                                   {"weights_missing", report.lacksWeights},
                                   {"unsupported", std::move(unsupported)}};
  llvm::outs() << llvm::formatv("{0:2}\n", whole);
}

llvm::Expected<func::FuncOp> paddle::findFunction(const Model &model) {
  if (func::FuncOp function =
          getModelFunction(model.getModule()).value_or(nullptr))
    return function;
  return refuse("the module is not a model: it needs one function, or one "
                "called 'main'");
}

llvm::Error paddle::printInfo(Model &model, bool asJson) {
  Report report;
  report.counts = model.countOps();
  if (llvm::Error error =
          withProgress("Inferring", model.getModule().getContext(), [&] {
            return model.runPasses("bind-onnx-defaults,convert-onnx-to-paddle,"
                                   "paddle-fold-constants");
          }))
    return error;
  func::FuncOp function;
  if (llvm::Error error = findFunction(model).moveInto(function))
    return error;
  for (auto [i, type] : llvm::enumerate(function.getArgumentTypes()))
    report.inputs.emplace_back(getInputName(function, i), type);
  for (auto [i, type] : llvm::enumerate(function.getResultTypes()))
    report.outputs.emplace_back(getOutputName(function, i), type);
  for (const Obstacle &obstacle : findObstacles(function))
    if (obstacle.reason == missingWeightsReason)
      report.lacksWeights = true;
    else
      report.obstacles.push_back(obstacle);

  // Choosing the kernels warns of slow ones.
  if (report.obstacles.empty() && !report.lacksWeights)
    llvm::consumeError(model.runPasses("paddle-select-kernels"));
  printWarnings(model);
  (asJson ? printJson : printText)(report);
  std::string reasons;
  for (const Obstacle &obstacle : report.obstacles)
    reasons += llvm::formatv("\n  {0,6}  {1}; first at {2}", obstacle.count,
                             obstacle.reason, describe(obstacle.loc));
  return reasons.empty() ? llvm::Error::success()
                         : refuse("the model cannot be compiled:" + reasons);
}

#include "paddle-mlir/Format/Python/Export.h"
#include "Expressions.h"
#include "Syntax.h"
#include "paddle-mlir/Dialect/Dygraph/Base.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Paddle/ControlFlow.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"
#include "paddle-mlir/Format/Npy.h"
#include "paddle-mlir/Format/Output.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::python;

/// Longer vectors of integers go to the weights file.
constexpr int64_t maxListed = 8;

namespace {
class Writer {
public:
  LogicalResult write(func::FuncOp function);
  std::string source;
  SmallVector<std::pair<std::string, HostTensor>> state;

private:
  void writeBlock(Block &block, unsigned depth);
  void writeOp(Operation *op, unsigned depth);
  void assign(ArrayRef<std::string> targets, ValueRange values, unsigned depth);
  std::string define(Value value, StringRef stem);
  std::string spellTensor(Value value);
  std::string construct(dygraph::ConstructorOpInterface layer);
  void line(unsigned depth, const Twine &text) {
    forward += std::string(size_t{4} * depth, ' ') + text.str() + "\n";
  }
  bool checkTypes(ValueRange values);
  void refuse(Location loc, const Twine &reason) {
    emitError(loc) << "cannot write Python: " << reason;
    isWhole = false;
  }

  Names variables, members;
  DenseMap<Value, std::string> spellings;
  std::string init, forward;
  bool isWhole = true;
};
} // namespace

std::string Writer::define(Value value, StringRef stem) {
  return spellings[value] = variables.next(stem);
}

std::string Writer::spellTensor(Value value) {
  if (auto found = spellings.find(value); found != spellings.end())
    return found->second;
  std::optional<HostTensor> constant = HostTensor::get(value);
  if (!constant)
    return "None";
  Type type = constant->getType().getElementType();
  std::string shape = spell(constant->getType().getShape()),
              dtype = quote(getDtypeName(type));
  // `full` passes its value as a double.
  if (constant->size() == 0 ||
      ((constant->isSplat() || constant->size() == 1) &&
       llvm::isInt<53>((*constant)[0].integer)))
    return llvm::formatv(
        "paddle.full({0}, {1}, {2})", shape,
        spell(constant->size() == 0 ? Number() : (*constant)[0], type), dtype);
  if (type.isSignlessInteger() && !type.isInteger(1) &&
      constant->getType().getRank() == 1 && constant->size() <= maxListed)
    return llvm::formatv("paddle.to_tensor({0}, {1})",
                         spell(constant->getIntegers()), dtype);
  std::string name = members.next("weight");
  init += llvm::formatv(
      "        self.register_buffer({0}, paddle.zeros({1}, {2}))\n",
      quote(name), shape, dtype);
  state.emplace_back(name, *constant);
  return spellings[value] = "self." + name;
}

/// Arguments with no default go by position, and the others by keyword.
std::string Writer::construct(dygraph::ConstructorOpInterface layer) {
  std::string name = members.next(layer->getName().stripDialect());
  SmallVector<std::string> arguments;
  unsigned position = 0;
  for (StringRef argument : layer.getArgumentNames()) {
    if (declaresAttr(layer->getName(), argument)) {
      if (Attribute value = layer->getAttr(argument))
        arguments.push_back((getDefaultAttr(layer->getName(), argument)
                                 ? argument.str() + "="
                                 : "") +
                            spell(value));
    } else if (position < layer->getNumOperands()) {
      state.emplace_back(name + "." + argument.str(),
                         *HostTensor::get(layer->getOperand(position++)));
    } else {
      position = UINT_MAX;
    }
  }
  if (position == UINT_MAX)
    arguments.push_back("bias_attr=False");
  init += llvm::formatv("        self.{0} = nn.{1}({2})\n", name,
                        layer.getClassName(), llvm::join(arguments, ", "));
  return "self." + name;
}

void Writer::assign(ArrayRef<std::string> targets, ValueRange values,
                    unsigned depth) {
  auto sources = llvm::map_to_vector(
      values, [&](Value value) { return spellTensor(value); });
  line(depth, targets.empty() ? "pass"
                              : llvm::join(targets, ", ") + " = " +
                                    llvm::join(sources, ", "));
}

void Writer::writeOp(Operation *op, unsigned depth) {
  auto defineAll = [&](ValueRange values, StringRef stem) {
    return llvm::map_to_vector(
        values, [&](Value value) { return define(value, stem); });
  };
  if (isa<IfOp>(op)) {
    SmallVector<std::string> results = defineAll(op->getResults(), "chosen");
    for (Region &region : op->getRegions()) {
      line(depth, region.getRegionNumber() == 0
                      ? "if " + spellTensor(op->getOperand(0)) + ":"
                      : "else:");
      writeBlock(region.front(), depth + 1);
      assign(results, getYielded(region), depth + 1);
    }
  } else if (auto loop = dyn_cast<WhileOp>(op)) {
    SmallVector<std::string> carried =
        defineAll(loop.getBody()->getArguments(), "carried");
    for (auto [result, name] : llvm::zip_equal(op->getResults(), carried))
      spellings[result] = name;
    carried.insert(carried.begin(), variables.next("goes_on"));
    assign(carried, op->getOperands(), depth);
    line(depth, "while " + carried.front() + ":");
    writeBlock(*loop.getBody(), depth + 1);
    assign(carried, loop.getBody()->back().getOperands(), depth + 1);
  } else if (auto layer = dyn_cast<dygraph::ConstructorOpInterface>(op)) {
    spellings[op->getResult(0)] = construct(layer);
  } else if (auto call = dyn_cast<dygraph::CallOp>(op)) {
    std::string callee = spellings.lookup(call.getLayer()),
                input = spellTensor(call.getInputs().front());
    line(depth,
         define(call.getResult(0),
                call.getLayer().getDefiningOp()->getName().stripDialect()) +
             " = " + callee + "(" + input + ")");
  } else if (std::string expression =
                 spellOp(op, [&](Value value) { return spellTensor(value); });
             !expression.empty()) {
    line(depth, define(op->getResult(0), op->getName().stripDialect()) + " = " +
                    expression);
  } else if (isa<ParameterOp>(op)) {
    if (isWhole)
      refuse(op->getLoc(), "the weights file is missing");
  } else if (op->getName().getStringRef() != "onnx.none" &&
             (op->getNumResults() != 1 || !HostTensor::get(op->getResult(0)))) {
    auto type = op->getAttrOfType<StringAttr>("op_type");
    refuse(op->getLoc(),
           "Paddle's API has nothing for this " +
               (type ? type.getValue() : op->getName().getStringRef()));
  }
}

bool Writer::checkTypes(ValueRange values) {
  for (Value value : values) {
    Type type = getElementTypeOrSelf(value);
    if (type.isBF16() || (type.isUnsignedInteger() && !type.isInteger(8))) {
      refuse(value.getLoc(),
             "Paddle cannot compute in " + getDtypeName(type) + " on a CPU");
      return false;
    }
  }
  return true;
}

void Writer::writeBlock(Block &block, unsigned depth) {
  if (!checkTypes(block.getArguments()))
    return;
  for (Operation &op : block.without_terminator()) {
    if (!checkTypes(op.getResults()))
      return;
    writeOp(&op, depth);
  }
}

LogicalResult Writer::write(func::FuncOp function) {
  SmallVector<std::string> parameters = {"self"}, inputs, outputs, results;
  for (BlockArgument input : function.getArguments()) {
    std::string name = getInputName(function, input.getArgNumber());
    if (!findDtype(getElementTypeOrSelf(input)))
      return emitError(input.getLoc())
             << "'" << name << "' has the type " << input.getType()
             << ", which Paddle lacks";
    inputs.push_back(quote(name));
    parameters.push_back(spellings[input] = variables.claim(name));
  }
  writeBlock(function.front(), 2);
  for (OpOperand &output : function.front().back().getOpOperands()) {
    outputs.push_back(
        quote(getOutputName(function, output.getOperandNumber())));
    results.push_back(spellTensor(output.get()));
  }
  line(2, "return " + llvm::join(results, ", "));
  source = llvm::formatv(
      R"("""Written by paddle-mlir. `Model()` loads the .pdparams file that has this file's name."""

from pathlib import Path

import paddle
import paddle.nn.functional as F
from paddle import nn

# The model's own names for the arguments and results of `forward`.
INPUTS = [{0}]
OUTPUTS = [{1}]


{2}class Model(nn.Layer):
    def __init__(self):
        super().__init__()
{3}        self.set_state_dict(paddle.load(str(Path(__file__).with_suffix(".pdparams"))))
        self.eval()

    def forward({4}):
{5})",
      llvm::join(inputs, ", "), llvm::join(outputs, ", "),
      defineHelpers(forward), init, llvm::join(parameters, ", "), forward);
  return success(isWhole);
}

LogicalResult paddle::exportPython(ModuleOp module, StringRef path) {
  Location nowhere = UnknownLoc::get(module.getContext());
  SmallString<128> weightsPath(path);
  llvm::sys::path::replace_extension(weightsPath, ".pdparams");
  if (path == "-" || weightsPath == path)
    return emitError(nowhere, "Python is written to a .py file, with its "
                              "weights beside it: name it with -o");
  FailureOr<func::FuncOp> function = getModelFunction(module);
  Writer writer;
  if (failed(function) || failed(writer.write(*function)))
    return failure();
  auto writeWeights = [&](raw_ostream &stream) {
    writeStateDict(stream, writer.state);
    return llvm::Error::success();
  };
  auto writeSource = [&](raw_ostream &stream) {
    stream << writer.source;
    return llvm::Error::success();
  };
  llvm::Error error = writeFiles(
      {{weightsPath.str().str(), writeWeights}, {path.str(), writeSource}});
  if (error)
    return emitError(nowhere,
                     "cannot write " + llvm::toString(std::move(error)));
  return success();
}

// Turns every op into one of Paddle's, names the weights, and writes the files.

#include "paddle-mlir/Format/Paddle/Export.h"
#include "../EqualWeights.h"
#include "Legalize.h"
#include "OpWriter.h"
#include "Program.h"
#include "Writers.h"
#include "paddle-mlir/Dialect/Paddle/ControlFlow.h"
#include "paddle-mlir/Format/MappedFile.h"
#include "paddle-mlir/Format/Output.h"
#include "paddle-mlir/Format/Paddle/Legalize.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::paddle;

namespace {
class Exporter {
public:
  Exporter(func::FuncOp function, PaddleFormat format)
      : function(function), isPir(format == PaddleFormat::Pir),
        absentWeights(function->getParentOp()->getAttrOfType<DictionaryAttr>(
            absentWeightsAttrName)) {}

  LogicalResult check();
  LogicalResult spellAll();
  LogicalResult write(StringRef path);

private:
  LogicalResult checkOpaque(OpaqueOp op);
  Value spell(OpWriter &w);
  Value spellConstant(OpWriter &w);
  LogicalResult spellBlock(Block &block);
  void isolateRegions(Operation *op);
  void copyOverwrittenOperands(OpaqueOp op);
  Parameters nameWeights();

  func::FuncOp function;
  bool isPir;
  /// If set, the program must fit the weights file that it was saved with.
  DictionaryAttr absentWeights;
  int64_t pirVersion = newestPirVersion;
  ShapeAnalysis shapes;
  WeightTable weights;
};
} // namespace

LogicalResult Exporter::checkOpaque(OpaqueOp op) {
  std::optional<OpSource> source = OpSource::decode(op);
  if (source && !source->desc)
    pirVersion = source->version;
  if (source && source->desc.has_value() != isPir)
    return success();
  return emitError(op.getLoc())
         << op.getReason().value_or("an earlier op is not supported")
         << ", so '" << op.getOpType() << "' "
         << (!source ? "cannot be written"
             : isPir ? "can only be written to a .pdmodel"
                     : "can only be written to a .json");
}

LogicalResult Exporter::check() {
  llvm::StringMap<Value> ports;
  auto checkPort = [&](const std::string &name, Value value) -> LogicalResult {
    if (name == "feed" || name == "fetch" || StringRef(name).starts_with("%") ||
        ports.try_emplace(name, value).first->second != value)
      return emitError(value.getLoc())
             << "the name '" << name
             << "' is reserved in Paddle, or is that of two tensors";
    if (!isa<TensorType>(value.getType()) ||
        getPaddleDataType(getElementTypeOrSelf(value)) < 0 ||
        (isa<BlockArgument>(value) && !isa<RankedTensorType>(value.getType())))
      return emitError(value.getLoc())
             << "'" << name << "' has the type " << value.getType()
             << ", which Paddle lacks";
    if (Type type = getElementTypeOrSelf(value);
        type.isInteger(16) || type.isBF16())
      emitWarning(value.getLoc()) << "the file is valid, but Paddle Inference "
                                     "cannot run it on NumPy arrays, since '"
                                  << name << "' is " << type;
    return success();
  };
  bool isWritable = true;
  for (BlockArgument input : function.getArguments())
    isWritable &= succeeded(
        checkPort(getInputName(function, input.getArgNumber()), input));
  for (OpOperand &output : function.front().getTerminator()->getOpOperands())
    isWritable &= succeeded(checkPort(
        getOutputName(function, output.getOperandNumber()), output.get()));

  llvm::StringSet<> reported;
  function.getBody().walk([&](Operation *op) {
    std::string problem;
    if (auto opaque = dyn_cast<OpaqueOp>(op))
      isWritable = isWritable && succeeded(checkOpaque(opaque));
    else if (!isa_and_present<PaddleDialect>(op->getDialect()) &&
             !isa<func::ReturnOp>(op))
      problem = "has no counterpart in Paddle";
    else if (op->hasTrait<OpTrait::ConstantLike>() &&
             !HostTensor::get(op->getResult(0)))
      problem = "lacks its data";
    else if (isa<ParameterOp>(op) &&
             (!absentWeights ||
              !absentWeights.contains(cast<ParameterOp>(op).getSource())))
      problem = "is not among the module's absent weights";
    else if (llvm::any_of(op->getResultTypes(), [](Type type) {
               return getPaddleDataType(getElementTypeOrSelf(type)) < 0;
             }))
      problem = "has an element type that Paddle lacks";
    auto type = op->getAttrOfType<StringAttr>("op_type");
    StringRef name = type ? type.getValue() : op->getName().getStringRef();
    if (!problem.empty() && reported.insert(name).second)
      emitError(op->getLoc()) << "the op '" << name << "' " << problem;
  });
  return success(isWritable && reported.empty());
}

/// Null for a constant that becomes a weight.
Value Exporter::spellConstant(OpWriter &w) {
  std::optional<HostTensor> tensor = HostTensor::get(w.op->getResult(0));
  Type type = w.getType().getElementType();
  if (!tensor)
    return {};
  bool isFill = tensor->isSplat() || tensor->size() == 0;
  double first = tensor->size() == 0 ? 0 : tensor->getReal(0);
  // Some readers of PIR turn an infinity into a finite number. Both formats
  // must have the same weights, as they may share the file.
  bool isExact = isa<FloatType>(type) ? std::isfinite(first) || absentWeights
                                      : std::abs(first) < 0x1p53;
  if (isFill && isExact) {
    NativeOp native = w.native("fill_constant");
    native.attr("shape", w.getType().getShape().vec()).dtype("dtype", type);
    if (isPir)
      return native.attr("value", first).create();
    return native.real("value", first)
        .text("str_value",
              llvm::formatv("{0}", llvm::format("%.17g", first)).str())
        .create();
  }
  if (isFill && tensor->size() > 1)
    return w.wrap(w.full({1}, type, (*tensor)[0]))
        .expand(w.wrap(w.op->getResult(0)).sizes());
  if (!absentWeights)
    return {};
  std::vector<OpDesc::Scalar> values;
  values.reserve(tensor->size());
  for (int64_t i = 0; i < tensor->size(); ++i)
    values.push_back(isa<FloatType>(type) ? OpDesc::Scalar((*tensor)[i].real)
                     : type.isInteger(1)
                         ? OpDesc::Scalar((*tensor)[i].integer != 0)
                         : OpDesc::Scalar((*tensor)[i].integer));
  return w.native("assign_value")
      .integers("shape", w.getType().getShape())
      .dtype("dtype", type)
      .attr("values", values)
      .create();
}

Value Exporter::spell(OpWriter &w) {
  if (w.op->hasTrait<OpTrait::ConstantLike>())
    return spellConstant(w);
  if (Value other = legalizeForPaddle(w.op, w); other || w.hasFailed())
    return other;
  for (auto family :
       {spellElementwiseOp, spellShapeOp, spellIndexOp, spellNetworkOp})
    if (Value value = family(w))
      return value;
  return w.fail("Paddle has no such op");
}

/// Paddle's loops update their values in place, and need exact types. So each
/// value that enters or leaves a region is a copy of its own.
void Exporter::isolateRegions(Operation *op) {
  auto isolate = [&](OpOperand &operand, Type type) {
    Value value = operand.get();
    if (value.getType() == type && value.hasOneUse() &&
        value.getDefiningOp<OpaqueOp>() &&
        value.getParentBlock() == operand.getOwner()->getBlock())
      return;
    OpBuilder builder(operand.getOwner());
    GraphBuilder g(builder, shapes, op->getLoc());
    operand.set(
        NativeOp(g, "assign").input("X", value).output("Out", type).create());
  };
  SmallVector<Type> types(op->getResultTypes());
  if (isa<WhileOp>(op)) {
    types.insert(types.begin(), op->getOperand(0).getType());
    for (auto [operand, type] : llvm::zip_equal(op->getOpOperands(), types))
      isolate(operand, type);
  }
  for (Region &region : op->getRegions())
    for (auto [operand, type] :
         llvm::zip_equal(region.front().back().getOpOperands(), types))
      isolate(operand, type);
}

/// Users go first, so that each op still sees dialect ops as its operands.
LogicalResult Exporter::spellBlock(Block &block) {
  for (Operation *op = &block.back(); op;) {
    Operation *visited = op;
    bool isUnused = op->getNumResults() > 0 && isOpTriviallyDead(op);
    for (Region &region : op->getRegions())
      if (!isUnused && failed(spellBlock(region.front())))
        return failure();
    if (!isUnused &&
        (isa<ShapeOpInterface>(op) || op->hasTrait<OpTrait::ConstantLike>())) {
      OpBuilder builder(op);
      OpWriter w(GraphBuilder(builder, shapes, op->getLoc()), op, isPir);
      Value value = spell(w);
      if (w.hasFailed())
        return emitError(op->getLoc())
               << "cannot write " << op->getName().stripDialect() << ": "
               << w.getError();
      if (value)
        op->getResult(0).replaceAllUsesWith(value);
      isUnused = value != nullptr;
    }
    op = op->getPrevNode();
    if (isUnused) {
      shapes.forget(visited);
      visited->erase();
    }
  }
  return success();
}

/// An op that passes through may work in place. A rewrite may since have given
/// its operand other readers, so it gets a copy.
void Exporter::copyOverwrittenOperands(OpaqueOp op) {
  for (auto [result, position] : findInPlaceResults(op)) {
    Value operand = op.getOperand(position);
    if (operand.hasOneUse() && !isa<BlockArgument>(operand))
      continue;
    OpBuilder builder(op);
    GraphBuilder g(builder, shapes, op.getLoc());
    op.setOperand(position, NativeOp(g, "assign")
                                .input("X", operand)
                                .output("Out", operand.getType())
                                .create());
  }
}

LogicalResult Exporter::spellAll() {
  eraseDeadCode(function.front());
  if (isPir && failed(padEmptyBranchResults(function)))
    return failure();
  if (failed(shapes.addAll(function)) || failed(spellBlock(function.front())))
    return failure();
  function.walk([&](Operation *op) {
    if (isa<IfOp, WhileOp>(op))
      isolateRegions(op);
    else if (auto opaque = dyn_cast<OpaqueOp>(op))
      copyOverwrittenOperands(opaque);
  });
  return success();
}

Parameters Exporter::nameWeights() {
  llvm::StringSet<> taken = {"feed", "fetch"};
  for (unsigned i = 0; i < function.getNumArguments(); ++i)
    taken.insert(getInputName(function, i));
  for (unsigned i = 0; i < function.getNumResults(); ++i)
    taken.insert(getOutputName(function, i));
  if (absentWeights)
    for (NamedAttribute entry : absentWeights)
      if (auto type = dyn_cast<TypeAttr>(entry.getValue());
          type && isa<RankedTensorType>(type.getValue()))
        weights.types.emplace(entry.getName().str(),
                              cast<RankedTensorType>(type.getValue()));

  Parameters values;
  DenseMap<Attribute, std::string> byValue;
  EqualWeights<Operation *> firstConstants;
  function.walk([&](Operation *op) {
    if (auto parameter = dyn_cast<ParameterOp>(op))
      weights.names[parameter] = parameter.getSource();
    if (!op->hasTrait<OpTrait::ConstantLike>())
      return;
    std::optional<HostTensor> tensor = HostTensor::get(op->getResult(0));
    // Equal weights of different branches become one.
    Operation *first = tensor ? firstConstants.findOrAdd(*tensor, op) : op;
    std::string &name =
        byValue[(first->getBlock() == op->getBlock() ? op : first)
                    ->getAttr("value")];
    if (name.empty() && tensor) {
      std::string stem = getTensorName(op->getLoc()).str();
      std::ranges::replace_if(
          stem, [](char c) { return !llvm::isAlnum(c) && c != '.'; }, '_');
      name = stem = stem.empty() ? "weight" : stem;
      for (size_t suffix = values.size(); !taken.insert(name).second; ++suffix)
        name = stem + "_" + std::to_string(suffix);
      values.emplace(name, *tensor);
      weights.types.emplace(name, tensor->getType());
    }
    weights.names[op->getResult(0)] = name;
  });
  // Paddle refuses an empty weights file, and for some programs a missing one.
  if (weights.types.empty()) {
    std::string name = "unused";
    while (taken.contains(name))
      name += "_";
    HostTensor zero(
        RankedTensorType::get({1}, Float32Type::get(function.getContext())));
    weights.types.emplace(name, zero.getType());
    values.emplace(name, zero);
  }
  return values;
}

/// The file that the model was read from, if that is not `path` but has the
/// same weights file, as model.pdmodel has beside model.json.
static StringRef findSharingSource(ModuleOp module, StringRef path,
                                   StringRef paramsPath) {
  auto loc = dyn_cast<NameLoc>(module.getLoc());
  StringRef source = loc ? loc.getName().getValue() : "",
            extension = llvm::sys::path::extension(source);
  bool isShared =
      llvm::is_contained({".pdmodel", ".json"}, extension.lower()) &&
      llvm::sys::fs::exists(source) &&
      !llvm::sys::fs::equivalent(source, path) &&
      llvm::sys::fs::equivalent(
          addExtension(source.drop_back(extension.size()), ".pdiparams"),
          paramsPath);
  return isShared ? source : "";
}

static bool holdsExactly(StringRef path, const Parameters &values,
                         const ParameterTypes &types) {
  std::optional<Parameters> stored =
      llvm::expectedToOptional(readCombinedParameters(path, types));
  return stored && llvm::all_of(values, [&](const auto &entry) {
           const HostTensor &value = entry.second,
                            &old = stored->at(entry.first);
           return value.isSplat() && !old.isSplat()
                      ? llvm::all_of(llvm::seq(old.size()),
                                     [&](int64_t i) {
                                       return value.getBytes() ==
                                              ArrayRef(old.getAddress(i),
                                                       value.getBytes().size());
                                     })
                      : value.getBytes() == old.getBytes();
         });
}

LogicalResult Exporter::write(StringRef path) {
  Parameters values = nameWeights();
  std::string paramsPath = addExtension(
      path.drop_back(llvm::sys::path::extension(path).size()), ".pdiparams");
  auto writeWeights = [&](raw_ostream &stream) -> llvm::Error {
    StringRef source = findSharingSource(function->getParentOfType<ModuleOp>(),
                                         path, paramsPath);
    if (!source.empty() && !holdsExactly(paramsPath, values, weights.types))
      return llvm::createStringError("'" + paramsPath + "': '" + source +
                                     "' needs the weights that are in it; " +
                                     "give the output another name or folder");
    writeCombinedParameters(values, stream);
    return llvm::Error::success();
  };
  auto writeProgram = [&](raw_ostream &stream) {
    if (isPir)
      writePir(function, weights, pirVersion, stream);
    else
      writeProgramDesc(function, weights, stream);
    return llvm::Error::success();
  };
  const OutputFile files[] = {{paramsPath, writeWeights},
                              {path.str(), writeProgram}};
  llvm::Error error =
      writeFiles(ArrayRef(files).drop_front(absentWeights ? 1 : 0));
  if (!error)
    return success();
  return emitError(UnknownLoc::get(function.getContext()),
                   "cannot write " + llvm::toString(std::move(error)));
}

LogicalResult paddle::exportPaddle(ModuleOp module, StringRef path,
                                   PaddleFormat format) {
  if (path == "-" || path.ends_with_insensitive(".pdiparams"))
    return emitError(UnknownLoc::get(module.getContext()))
           << "cannot write a program to '" << path
           << "': name a .pdmodel or .json file, and the weights go beside it";
  FailureOr<func::FuncOp> function = getModelFunction(module);
  if (failed(function))
    return failure();
  Exporter exporter(*function, format);
  return success(succeeded(exporter.check()) &&
                 succeeded(exporter.spellAll()) &&
                 succeeded(exporter.write(path)));
}

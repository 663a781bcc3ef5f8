// Looks into a model, and cuts a part out of it.

#include "paddle-mlir/Driver/Inspection.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/NamedOps.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"
#include "paddle-mlir/Driver/Model.h"
#include "paddle-mlir/Driver/Pipelines.h"
#include "paddle-mlir/Format/StoredIr.h"

#include "llvm/ADT/BitVector.h"

using namespace mlir;
using namespace mlir::paddle;

Inspection::Tensors Inspection::listTensors() {
  // The last value of a name has it, and takes that place in the order.
  llvm::StringMap<Value> last;
  SmallVector<Value> values(function.getArguments());
  for (Operation &op : function.front())
    llvm::append_range(values, op.getResults());
  llvm::erase_if(values, [](Value value) { return !onnx::isGiven(value); });
  for (Value value : values)
    if (Value &named = last[getValueName(value)];
        !isa_and_present<BlockArgument>(named))
      named = value;
  Tensors tensors;
  for (Value value : values)
    if (std::string name = getValueName(value);
        !name.empty() && last[name] == value)
      tensors[name] = value;
  for (OpOperand &output : function.front().getTerminator()->getOpOperands())
    tensors[getOutputName(function, output.getOperandNumber())] = output.get();
  return tensors;
}

llvm::Expected<std::unique_ptr<Inspection>>
Model::inspect(ModelForm form) const {
  llvm::Expected<OwningOpRef<ModuleOp>> copy = runOnCopy([&](PassManager &pm) {
    if (form != ModelForm::AsLoaded)
      buildOptimizePipeline(pm, form == ModelForm::Fused, /*forFile=*/true);
    return success();
  });
  if (!copy)
    return copy.takeError();
  FailureOr<func::FuncOp> function = getModelFunction(**copy);
  if (failed(function))
    return takeErrors();
  auto inspection = std::make_unique<Inspection>(std::move(*copy), *function);
  if (failed(inspection->graph.addAll(*function)))
    return takeErrors();
  updateSignature(*function);
  return inspection;
}

namespace {
struct Cutter {
  FailureOr<SmallVector<Value>> find(ArrayRef<std::string> names);
  DictionaryAttr describeInput(StringRef name, Value value);
  LogicalResult run(ArrayRef<std::string> inputs,
                    ArrayRef<std::string> outputs);

  Inspection &copy;
  Inspection::Tensors tensors = copy.listTensors();
  /// Dynamic sizes that are equal get one name, and so stay equal.
  DenseMap<std::pair<const void *, int64_t>, Attribute> sizeNames{0};
};
} // namespace

FailureOr<SmallVector<Value>> Cutter::find(ArrayRef<std::string> names) {
  SmallVector<Value> values;
  for (const std::string &name : names) {
    if (llvm::count(names, name) > 1)
      return emitError(copy.module->getLoc())
             << "'" << name << "' is named twice";
    if (values.emplace_back(tensors.lookup(name)))
      continue;
    auto *nearest = llvm::min_element(tensors, [&](auto &a, auto &b) {
      return StringRef(a.first).edit_distance(name) <
             StringRef(b.first).edit_distance(name);
    });
    return emitError(copy.module->getLoc())
           << "no tensor is called '" << name << "'"
           << (tensors.empty() ? ""
                               : "; the nearest is '" + nearest->first + "'");
  }
  return values;
}

DictionaryAttr Cutter::describeInput(StringRef name, Value value) {
  Builder b(value.getContext());
  auto names = llvm::map_to_vector(
      copy.shapes.getShape(value), [&](Dim size) -> Attribute {
        if (size.isConstant())
          return b.getStringAttr("");
        Attribute fresh =
            b.getStringAttr("cut_size_" + Twine(sizeNames.size()));
        return sizeNames.try_emplace(size.getKey(), fresh).first->second;
      });
  return b.getDictionaryAttr(
      {b.getNamedAttr(nameAttrName, b.getStringAttr(name)),
       b.getNamedAttr(dimNamesAttrName, b.getArrayAttr(names))});
}

LogicalResult Cutter::run(ArrayRef<std::string> inputs,
                          ArrayRef<std::string> outputs) {
  func::FuncOp function = copy.function;
  FailureOr<SmallVector<Value>> starts = find(inputs), ends = find(outputs);
  if (failed(starts) || failed(ends))
    return failure();
  Builder b(function);
  if (!outputs.empty()) {
    function.front().getTerminator()->setOperands(*ends);
    updateSignature(function);
    function.setAllResultAttrs(
        llvm::map_to_vector(outputs, [&](StringRef name) {
          return b.getDictionaryAttr(
              b.getNamedAttr(nameAttrName, b.getStringAttr(name)));
        }));
  }
  for (BlockArgument input : function.getArguments())
    if (auto type = dyn_cast<RankedTensorType>(input.getType()))
      for (unsigned axis = 0; axis < type.getRank(); ++axis)
        if (StringAttr name = getDimName(input, axis);
            name && type.isDynamicDim(axis))
          sizeNames.try_emplace(copy.shapes.getShape(input)[axis].getKey(),
                                name);

  // The named inputs come first, even those that were inputs before.
  for (unsigned i = 0; i < inputs.size(); ++i) {
    Value value = (*starts)[i];
    if (!isa<RankedTensorType>(value.getType()))
      return emitError(value.getLoc())
             << "'" << inputs[i]
             << "' cannot become an input: its rank is not known";
    if (failed(function.insertArgument(i, value.getType(),
                                       describeInput(inputs[i], value),
                                       value.getLoc())))
      return failure();
    value.replaceAllUsesWith(function.getArgument(i));
  }
  for (Operation &op :
       llvm::make_early_inc_range(llvm::reverse(function.front())))
    if (op.use_empty() && !isa<func::ReturnOp>(op))
      op.erase();
  llvm::BitVector unused(function.getNumArguments());
  for (BlockArgument input : function.getArguments()) {
    if (input.use_empty() && input.getArgNumber() < inputs.size())
      return emitError(copy.module->getLoc())
             << "no output depends on '" << inputs[input.getArgNumber()] << "'";
    unused[input.getArgNumber()] = input.use_empty();
  }
  updateSignature(function);
  return function.eraseArguments(unused);
}

llvm::Expected<std::unique_ptr<Model>>
Model::cut(ArrayRef<std::string> inputs, ArrayRef<std::string> outputs) const {
  llvm::Expected<std::unique_ptr<Inspection>> copy =
      inspect(ModelForm::AsLoaded);
  if (!copy)
    return copy.takeError();
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  if (failed(Cutter{**copy}.run(inputs, outputs)) ||
      failed(writeStoredIr(*(*copy)->module, stream)))
    return takeErrors();
  return fromBytecode(bytes);
}

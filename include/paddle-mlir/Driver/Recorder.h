// Builds a model op by op, for a front end that runs the user's code.

#ifndef PADDLE_MLIR_DRIVER_RECORDER_H
#define PADDLE_MLIR_DRIVER_RECORDER_H

#include "paddle-mlir/Conversion/Dygraph.h"
#include "paddle-mlir/Driver/Model.h"
#include "paddle-mlir/Format/Paddle/Operators.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::paddle {

/// Every value is typed as it is recorded, so the user's code can ask for
/// shapes. A step that fails records nothing.
class Recorder {
public:
  using Values = SmallVector<Value>;

  Recorder();
  ~Recorder();

  MLIRContext *getContext() const { return builder.getContext(); }
  /// For the ops that follow.
  void setLocation(Location location) { loc = location; }

  Value addInput(StringRef name, RankedTensorType type);
  /// Runs `build`, and takes back its ops if it fails.
  llvm::Expected<Values> record(function_ref<Values(GraphBuilder &)> build);
  /// The same, at the start of the function, where every region sees the
  /// result.
  llvm::Expected<Values>
  recordFirst(function_ref<Values(GraphBuilder &)> build);
  /// A `dygraph` op that is no constructor. Its types are those of the static
  /// ops that it stands for.
  llvm::Expected<Values> recordDygraph(StringRef name, ValueRange operands,
                                       ArrayRef<NamedAttribute> attributes,
                                       unsigned results);
  /// A `dygraph.operator`. An output that it does not compute is null.
  llvm::Expected<Values> recordOperator(OperatorCall call);
  /// The one element of an integer or bool tensor, if no input can change it.
  std::optional<int64_t> getKnown(Value value);

  /// A block for a branch or a loop. One that no op adopts is dropped.
  Block *createBlock(TypeRange arguments);
  /// Null is the function's own block.
  void moveTo(Block *block);
  llvm::Expected<Values> addIf(Value condition, Block *then,
                               ValueRange thenValues, Block *otherwise,
                               ValueRange otherValues);
  /// `inits` and `next` each begin with the condition.
  llvm::Expected<Values> addWhile(ValueRange inits, Block *body,
                                  ValueRange next);

  /// Hands over the model. Nothing can be recorded afterwards.
  std::unique_ptr<Model> finish(ValueRange outputs,
                                ArrayRef<std::string> names);

private:
  /// Erases the ops after `last` in the current block, or all if it is null.
  void eraseAfter(Operation *last);
  llvm::Expected<Values> addRegionOp(OperationState &state,
                                     ArrayRef<Block *> blocks,
                                     ArrayRef<ValueRange> yields);

  std::unique_ptr<Model> model;
  OpBuilder builder;
  Location loc;
  func::FuncOp function;
  ShapeAnalysis shapes;
  std::unique_ptr<DygraphConverter> converter;
  /// The last op of `recordFirst`.
  Operation *lastFirst = nullptr;
  int64_t storageCount = 0;
  /// Holds the blocks that no op has adopted.
  Operation *loose = nullptr;
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_DRIVER_RECORDER_H

// Builds the entry function of a compiled model, in the rt dialect: it computes
// sizes, checks them, allocates buffers and launches kernels.

#ifndef PADDLE_MLIR_LIB_CODEGEN_ENTRYFUNCTION_H
#define PADDLE_MLIR_LIB_CODEGEN_ENTRYFUNCTION_H

#include "KernelSet.h"
#include "PackedWeights.h"
#include "paddle-mlir/CodeGen/Target.h"
#include "paddle-mlir/Conversion/DimToArith.h"
#include "paddle-mlir/Dialect/ShapeAnalysis.h"
#include "paddle-mlir/Runtime/Executable.h"

#include <deque>
#include <variant>

namespace mlir::paddle {

/// A size, or the address of a tensor's first element.
using KernelArgument = std::variant<Dim, TensorRef>;

class EntryFunction {
public:
  /// Starts a function in `module` that has the inputs of `model`.
  EntryFunction(ModuleOp module, func::FuncOp model, ShapeAnalysis &shapes,
                const Target &target, bool tuned);

  /// The source location of the ops and kernels that are generated next.
  void setLoc(Location loc) { builder.setLoc(loc); }
  Location getLoc() const { return builder.getLoc(); }
  MLIRContext *getContext() const { return builder.getContext(); }

  /// Where a value of the model is.
  TensorRef lookup(Value value);
  bool isBound(Value value) const { return tensors.contains(value); }
  void bind(Value value, TensorRef tensor) {
    tensors.try_emplace(value, std::move(tensor));
  }

  TensorRef allocate(Type elementType, ArrayRef<Dim> shape,
                     ArrayRef<int64_t> order = {});
  TensorRef addConstant(const HostTensor &data);
  /// A vector of weights, which `fill` writes over zeros in `finish`.
  TensorRef addWeights(
      Type elementType, int64_t count,
      std::function<void(char *)> fill = [](char *) {});
  /// What `derive` makes of a constant. That runs once for the same elements,
  /// `purpose` and `settings`, however many ops use them.
  TensorRef deriveOnce(const TensorRef &constant, StringRef purpose,
                       ArrayRef<int64_t> settings,
                       function_ref<TensorRef()> derive);
  /// Sets the tensor's memory aside, if no launch has yet.
  Value getAddress(const TensorRef &tensor);

  /// Whether `tensor` is a value of a loop, or begins with the same elements.
  static bool isCarriedByLoop(const TensorRef &tensor);
  /// Gives `grown`, which has no memory yet, a buffer that begins with the
  /// elements of `head`, and has room to grow further. That is a tensor that a
  /// loop carries, or a state.
  void extend(const TensorRef &head, const TensorRef &grown);
  /// Room to note `count` updates of `state`, which a failed run takes back.
  TensorRef addJournal(const TensorRef &state, Dim count);

  /// The result of a `paddle.random_key`. `seed` may be null.
  TensorRef drawKey(Type type, IntegerAttr seed);
  void check(Operation *op, const ShapeCheck &check);
  /// For a `paddle.if` or `paddle.while`, whose results they bind.
  void addBranch(Operation *op, function_ref<void(Block &)> emitBlock);
  void addLoop(Operation *op, function_ref<void(Block &)> emitBlock);
  /// Covers `length` positions with equal bands of about `wanted`, a multiple
  /// of `unit`, and runs the launches of `body` for each. The last band may
  /// overlap the one before. What `body` writes for later ops must already have
  /// its memory.
  void forEachBand(Dim length, Dim wanted, int64_t unit,
                   function_ref<void(Dim first, Dim count)> body);
  /// Takes over `kernel`. `work` counts operations, and is 0 if there is
  /// nothing to do. `fault` says what a non-zero result of the kernel means.
  void launch(func::FuncOp kernel, ArrayRef<KernelArgument> arguments,
              Dim tasks, Dim work, StringRef fault);
  /// `tensor` must be all of an allocated buffer, row-major.
  void addOutput(const TensorRef &tensor, runtime::Port port);
  /// Ends the function, and packs the weights.
  LogicalResult finish();

  ShapeAnalysis &shapes;
  const Target &target;
  const bool tuned;

private:
  SmallVector<Value> emitSizes(ArrayRef<Dim> shape);
  /// The first element of a tensor of bools or integers, as an i64.
  Value load(const TensorRef &tensor);
  Value loadElement(const DimAtom &atom);
  Value loadCondition(Value condition);
  SmallVector<Value> send(ValueRange values, ValueRange receivers);
  void receive(ValueRange receivers, ValueRange fields);
  /// Binds `value` to dense memory that is already there.
  void bindAddress(Value value, Value address, ArrayRef<int64_t> order = {});
  /// Runs `body` at the end of `block`, and then forgets what it computed.
  void inBlock(Block &block, function_ref<void()> body);

  ModuleOp module;
  ImplicitLocOpBuilder builder;
  func::FuncOp function;
  DimEmitter sizes;
  KernelSet kernels;
  PackedWeights weights;
  runtime::Description description;
  std::deque<Buffer> buffers;
  /// The open size of each argument stands for the counter of a loop over
  /// bands.
  Block counters;
  DenseMap<Value, TensorRef> tensors;
  std::map<std::tuple<const void *, StringRef, std::vector<int64_t>>, TensorRef>
      derived;
  DenseSet<std::pair<const void *, int64_t>> checked;
};

/// A port with the type of `value`.
runtime::Port makePort(std::string name, Value value);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_CODEGEN_ENTRYFUNCTION_H

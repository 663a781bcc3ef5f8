// The entry function of a compiled model: sizes, checks, buffers and launches.

#ifndef PADDLE_MLIR_LIB_CODEGEN_PROGRAM_H
#define PADDLE_MLIR_LIB_CODEGEN_PROGRAM_H

#include "paddle-mlir/CodeGen/Target.h"
#include "paddle-mlir/Dialect/HostTensor.h"
#include "paddle-mlir/Dialect/Layout.h"
#include "paddle-mlir/Dialect/ShapeAnalysis.h"
#include "paddle-mlir/Runtime/Executable.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"

#include <deque>
#include <functional>
#include <variant>

namespace mlir::paddle {

/// Memory that is set aside when it is first used.
struct Buffer {
  /// Their product is the size in bytes.
  Shape factors;
  /// Set for a constant that a kernel can read as it is, or repack.
  std::optional<HostTensor> constant = {};
  /// Set for weights: writes them over zeros.
  std::function<void(char *)> fill = {};

  Value address = {};
  func::CallOp allocation = {};
  Operation *lastUse = nullptr;
  bool isOutput = false;
  /// Whether `address` came as a reference to memory that others may hold too.
  bool isShared = false;
};

struct TensorRef {
  Buffer *buffer;
  Type elementType;
  Layout layout;

  TensorRef with(Layout other) const {
    return {buffer, elementType, std::move(other)};
  }
};

/// A size, or the address of a tensor's first element.
using KernelArgument = std::variant<Dim, TensorRef>;

class Program {
public:
  /// Starts an entry function in `module` that has the inputs of `model`.
  Program(ModuleOp module, func::FuncOp model, ShapeAnalysis &shapes,
          Target target, bool tuned);

  /// Where a value of the model is.
  TensorRef lookup(Value value);
  void bind(Value value, TensorRef tensor) {
    tensors.try_emplace(value, std::move(tensor));
  }

  TensorRef allocate(Type elementType, ArrayRef<Dim> shape,
                     ArrayRef<int64_t> order = {});
  TensorRef addConstant(const HostTensor &data);
  /// A vector of f32 weights, which `fill` writes over zeros when the program
  /// is finished.
  TensorRef addWeights(int64_t count, std::function<void(float *)> fill);

  /// If `head` is carried by a loop: a row-major tensor that begins with its
  /// elements, and has room to grow further.
  std::optional<TensorRef> extend(const TensorRef &head, ArrayRef<Dim> shape);

  void check(Operation *op, const ShapeCheck &check);
  /// For a `paddle.if` or `paddle.while`, whose results they bind.
  void addBranch(Operation *op, function_ref<void(Block &)> emitBlock);
  void addLoop(Operation *op, function_ref<void(Block &)> emitBlock);
  /// Takes over `kernel`. `work` counts operations, and is 0 if there is
  /// nothing to do. `fault` says what a non-zero result of the kernel means.
  void launch(func::FuncOp kernel, ArrayRef<KernelArgument> arguments,
              Dim tasks, Dim work, StringRef fault);
  /// Whether `tensor` can be handed to the caller without a copy.
  static bool canBeOutput(const TensorRef &tensor);
  void addOutput(const TensorRef &tensor, runtime::Port port);
  /// Ends each buffer's life after its last use, and packs the weights.
  LogicalResult finish();

  MLIRContext *getContext() const { return builder.getContext(); }

  ShapeAnalysis &shapes;
  const Target target;
  const bool tuned;
  /// The op that launches are named after.
  Location source;

private:
  Value constant(int64_t value);
  Value emit(Dim dim);
  Value emit(const DimAtom &atom);
  Value getAddress(const TensorRef &tensor);
  /// The first element of a tensor of bools or integers, as an i64.
  Value load(const TensorRef &tensor);
  Value loadCondition(Value condition);
  SmallVector<Value> send(ValueRange values, ValueRange receivers);
  void receive(ValueRange receivers, ValueRange fields);
  /// Runs `body` at the end of `block`, and then forgets what it computed.
  void inBlock(Block &block, function_ref<void()> body);
  /// Stores the values side by side, until the next call.
  Value pass(ArrayRef<Value> values);
  func::CallOp call(StringRef name, ArrayRef<Value> arguments,
                    TypeRange results = {});
  int64_t addMessage(Location loc, const Twine &text);
  func::FuncOp share(func::FuncOp kernel);

  ModuleOp module;
  ImplicitLocOpBuilder builder;
  func::FuncOp entry;
  runtime::Description description;
  std::deque<Buffer> buffers;
  DenseMap<Value, TensorRef> tensors;
  DenseMap<std::pair<const void *, int64_t>, Value> sizes;
  DenseMap<const DimAtom *, Value> atoms;
  DenseSet<std::pair<const void *, int64_t>> checked;
  llvm::StringMap<func::FuncOp> callees;
  DenseMap<uint64_t, SmallVector<func::FuncOp>> kernelsByHash;
  int64_t kernelCount = 0;
  SmallVector<std::pair<Buffer *, int64_t>> weights;
  int64_t weightBytes = 0;
  Value scratch;
  size_t scratchSize = 1;
};

/// A port with the type of `value`.
runtime::Port makePort(std::string name, Value value);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_CODEGEN_PROGRAM_H

// Builds one kernel: `i32 kernel(i64 begin, i64 end, sizes and addresses...)`,
// which runs a range of independent tasks.

#ifndef PADDLE_MLIR_LIB_CODEGEN_KERNEL_H
#define PADDLE_MLIR_LIB_CODEGEN_KERNEL_H

#include "EntryFunction.h"

namespace mlir::paddle {

class Kernel;

/// An i64 of a kernel, computed at compile time as far as it can be. Static and
/// dynamic shapes thus share all generator code.
class Index {
public:
  Index(int64_t constant = 0) : constant(constant) {}
  Index(Kernel &kernel, Value value) : kernel(&kernel), value(value) {}

  bool isConstant() const { return !value; }
  bool is(int64_t other) const { return isConstant() && constant == other; }
  int64_t getConstant() const { return constant; }

  friend Index operator+(Index a, Index b);
  friend Index operator*(Index a, Index b);
  friend Index operator-(Index a, Index b) { return a + b * -1; }
  /// Of values that are not negative.
  friend Index operator/(Index a, Index b);
  friend Index operator%(Index a, Index b) { return a - a / b * b; }
  friend Index min(Index a, Index b);
  friend Index max(Index a, Index b);

private:
  friend class Kernel;
  template <typename OpType>
  static Index combine(Index a, Index b);

  // The index is value + constant, so that offsets end up as displacements.
  Kernel *kernel = nullptr;
  Value value;
  int64_t constant = 0;
};

/// A pointer of a kernel, and the type of the elements that it points at.
struct Address {
  Value pointer;
  Type element;

  explicit operator bool() const { return pointer != nullptr; }
};

using Addresses = SmallVector<Address>;
using Indices = SmallVector<Index>;
using Values = SmallVector<Value>;

class Kernel {
public:
  /// `kind` names the kernel in the IR and in profiles.
  Kernel(EntryFunction &entry, StringRef kind);

  /// Ends the kernel, and launches it from the entry function.
  void launch(Dim work, StringRef fault = "");

  Index size(Dim dim);
  /// The address of the tensor's first element.
  Address address(const TensorRef &tensor);
  /// The offset of an element, given its leading indices.
  Index offset(const Layout &layout, ArrayRef<Index> indices);
  Address advance(Address address, Index elements);
  Address allocateOnStack(Type element, int64_t count);
  /// Room on the stack for `count` addresses.
  Address allocateTable(int64_t count);
  void storeAddress(Address address, Address place);
  Address loadAddress(Address place, Type element);
  Value get(Index index);

  /// Runs `body` for the kernel's share of a grid of tasks, last axis fastest.
  void forEachTask(ArrayRef<Dim> grid,
                   function_ref<void(const Indices &)> body);
  /// Likewise for `count` tasks. `body` takes the first of a run of at most
  /// `longest`, and their number.
  void forEachRunOfTasks(Dim count, int64_t longest,
                         function_ref<void(Index, Index)> body);
  /// Inside `forEachTask`: whether no earlier task ran in this call.
  Value isFirstTask();
  Indices delinearize(Index flat, ArrayRef<Dim> sizes);
  void loop(Index begin, Index end, int64_t step,
            function_ref<void(Index)> body);
  Values loop(Index begin, Index end, int64_t step, const Values &start,
              function_ref<Values(Index, Values)> body);

  // Conditions are i1 values. Branches on constant ones are resolved here.
  Value less(Index a, Index b);
  /// 0 <= index < size
  Value within(Index index, Index size);
  Value both(Value a, Value b);
  Value either(Value a, Value b);
  Value isSame(Address a, Address b);
  Address choose(Value condition, Address a, Address b);
  static bool isNever(Value condition);
  void when(Value condition, function_ref<void()> then,
            function_ref<void()> otherwise = nullptr);
  Values when(Value condition, TypeRange types, function_ref<Values()> then,
              function_ref<Values()> otherwise);
  void reportFault(Value condition);

  EntryFunction &entry;
  ImplicitLocOpBuilder b;

private:
  Value addArgument(KernelArgument argument, Type type);

  func::FuncOp function;
  /// Inserts before all else, where arguments and constants go.
  ImplicitLocOpBuilder prologue;
  SmallVector<KernelArgument> arguments;
  DenseMap<const void *, Value> sizes;
  std::map<int64_t, Value> constants;
  Value task, status;
  Dim tasks = 1;
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_CODEGEN_KERNEL_H

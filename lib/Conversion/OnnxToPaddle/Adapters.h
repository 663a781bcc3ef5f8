// Conversions that depend on opsets, ranks or constant inputs, which DRR cannot
// say.

#ifndef PADDLE_MLIR_LIB_CONVERSION_ONNXTOPADDLE_ADAPTERS_H
#define PADDLE_MLIR_LIB_CONVERSION_ONNXTOPADDLE_ADAPTERS_H

#include "paddle-mlir/Dialect/Onnx/Ops.h"
#include "paddle-mlir/Dialect/Paddle/GraphBuilder.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

#include <functional>

namespace mlir::paddle {

using Ints = SmallVector<int64_t>;

/// By op. An adapter returns the leading results, or fails its builder.
class Adapters : public DenseMap<TypeID, std::function<SmallVector<Value>(
                                             Operation *, GraphBuilder &)>> {
public:
  template <typename OpType, typename Result>
  void add(Result (*adapter)(OpType, GraphBuilder &)) {
    (*this)[TypeID::get<OpType>()] = [adapter](Operation *op, GraphBuilder &b) {
      return SmallVector<Value>{adapter(cast<OpType>(op), b)};
    };
  }
};

void addMathAdapters(Adapters &adapters);
void addShapeAdapters(Adapters &adapters);
void addWindowAdapters(Adapters &adapters);

inline bool isGiven(Value input) {
  return !input.getDefiningOp<onnx::NoneOp>();
}

/// Fails the builder unless `input`, called `what`, is constant.
std::optional<HostTensor> requireConstant(GraphBuilder &b, Value input,
                                          StringRef what);
/// A list that is an input in some opsets and an attribute in others. Empty if
/// it is neither.
Ints getList(GraphBuilder &b, Value input, const std::optional<Ints> &attribute,
             StringRef what);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_CONVERSION_ONNXTOPADDLE_ADAPTERS_H

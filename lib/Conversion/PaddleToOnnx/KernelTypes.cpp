// Casts around a node whose types the opset or onnxruntime lacks. A Max of i16
// becomes Cast(Max(Cast(a, i32), Cast(b, i32)), i16).

#include "Writer.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"
#include "paddle-mlir/Dialect/Onnx/Runtime.h"
#include "paddle-mlir/Dialect/Onnx/Schema.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::paddle;
using namespace mlir::paddle::to_onnx;

/// Whether the op only compares and moves elements, so that a float type which
/// holds its integers gives the same results. Arithmetic wraps or truncates.
static bool onlySelects(StringRef name) {
  constexpr StringLiteral names =
      "ArgMax ArgMin Clip Equal Greater GreaterOrEqual Less LessOrEqual Max "
      "Min "
      "NonZero Pad ReduceMax ReduceMin Relu Sign TopK Where";
  return llvm::is_contained(llvm::split(names, ' '), name);
}

/// The types in which the op gives the results that it gives in `type`, the
/// narrowest first.
static SmallVector<Type> getExactTypes(StringRef name, Type type) {
  Builder b(type.getContext());
  unsigned width = type.getIntOrFloatBitWidth();
  if (isa<FloatType>(type))
    return width < 32 ? SmallVector<Type>{b.getF32Type()} : SmallVector<Type>();
  // The complement of a widened bool is never 0.
  if (width == 1 && name == "BitwiseNot")
    return {};
  SmallVector<Type> types;
  for (unsigned wider : {32U, 64U}) {
    if (wider > width)
      types.push_back(b.getIntegerType(wider));
    if (wider > width && type.isUnsignedInteger())
      types.push_back(b.getIntegerType(wider, /*isSigned=*/false));
  }
  if (onlySelects(name) && width <= 16)
    types.push_back(b.getF32Type());
  if (onlySelects(name) && width <= 32)
    types.push_back(b.getF64Type());
  // These give the same bits whichever way they are read.
  if (type.isUnsignedInteger(64) &&
      llvm::is_contained({"Add", "CumSum", "Equal", "MatMul", "Mul", "NonZero",
                          "ReduceProd", "ReduceSum", "Sub", "Where"},
                         name))
    types.push_back(b.getI64Type());
  return types;
}

static SmallVector<Type> getLossyTypes(StringRef name, Type type) {
  Builder b(type.getContext());
  if (type.isF64())
    return {b.getF32Type()};
  if (isa<IntegerType>(type) && onlySelects(name))
    return {b.getF64Type(), b.getF32Type()};
  return {};
}

namespace {
/// The element types of a node's inputs and first result.
struct Signature {
  explicit Signature(Operation *node)
      : name(onnx::getOpType(node)),
        inputs(llvm::map_to_vector(
            node->getOperands(),
            [](Value input) { return getElementTypeOrSelf(input); })),
        result(getElementTypeOrSelf(node->getResult(0))),
        reduces(name.starts_with("Scatter") && node->hasAttr("reduction")) {}

  /// With `to` in place of `from` wherever the schema takes that.
  Signature replace(const onnx::Schema &schema, Type from, Type to) const {
    Signature other = *this;
    for (auto [i, type] : llvm::enumerate(other.inputs))
      if (type == from && schema.takes(i, to))
        type = to;
    if (schema.resultLike >= 0)
      other.result = other.inputs[schema.resultLike];
    return other;
  }
  bool isValid(const onnx::Schema &schema) const {
    return llvm::all_of(llvm::seq(inputs.size()), [&](size_t i) {
      return isa<NoneType>(inputs[i]) || schema.takes(i, inputs[i]);
    });
  }
  /// An opset that is too new to load gets a warning of its own.
  bool runs(int64_t opset) const {
    // The scatters are registered for 16-bit floats, but cannot combine them.
    if (reduces && (result.isF16() || result.isBF16()))
      return false;
    return onnx::hasRuntimeKernel(
        name, std::min(opset, onnx::getNewestRuntimeOpset()), inputs, result);
  }

  StringRef name;
  SmallVector<Type> inputs;
  Type result;
  bool reduces;
};
} // namespace

/// The first signature that `getTypes` leads to and that onnxruntime runs.
static std::optional<Signature>
findSignature(const Signature &own, const onnx::Schema &schema, int64_t opset,
              SmallVector<Type> (*getTypes)(StringRef, Type)) {
  // Its input would need the same cast first.
  if (own.name == "Cast")
    return std::nullopt;
  for (Type from : own.inputs) {
    if (!from.isIntOrFloat())
      continue;
    for (Type to : getTypes(own.name, from))
      if (Signature other = own.replace(schema, from, to);
          other.isValid(schema) && other.runs(opset))
        return other;
  }
  return std::nullopt;
}

/// Gives the node the signature, and returns its results in their old types.
static SmallVector<Value> castAround(Operation *node,
                                     const Signature &signature, Writer &w) {
  Type old = getElementTypeOrSelf(node->getResult(0));
  {
    OpBuilder::InsertionGuard guard(w.b.getBuilder());
    w.b.getBuilder().setInsertionPoint(node);
    for (auto [operand, type] :
         llvm::zip_equal(node->getOpOperands(), signature.inputs))
      if (onnx::isGiven(operand.get()))
        if (Value cast = w.b.cast(operand.get(), type))
          operand.set(cast);
  }
  return llvm::map_to_vector(node->getResults(), [&](OpResult result) -> Value {
    auto type = cast<TensorType>(result.getType());
    bool holdsPositions =
        signature.name == "TopK" && result.getResultNumber() == 1;
    if (type.getElementType() != old || holdsPositions ||
        signature.result == old)
      return result;
    result.setType(type.clone(signature.result));
    Value restored = w.cast(result, old);
    if (restored)
      restored.setType(type);
    return restored;
  });
}

bool Writer::runs(StringRef name, Type type) const {
  return onnx::hasRuntimeKernel(
      name, std::min(opset, onnx::getNewestRuntimeOpset()), type, type);
}

SmallVector<Value> Writer::adopt(Operation *node) {
  SmallVector<Value> results = node->getResults();
  const onnx::Schema *schema = onnx::findSchema(onnx::getOpType(node), opset);
  // A constant is written as an initializer, which may have any type.
  if (isa<onnx::ConstantOp>(node)) {
    (void)b.adopt(node);
    return results;
  }
  std::optional<Signature> other;
  bool lacksKernel = false;
  if (schema && !results.empty() && node->getNumRegions() == 0) {
    Signature own(node);
    lacksKernel = own.isValid(*schema) && !own.runs(opset);
    // Where the opset is ours to choose, a later one is better than casts.
    bool mayCast = (lacksKernel || !own.isValid(*schema)) &&
                   (isFixed || !own.runs(onnx::getNewestRuntimeOpset()));
    if (mayCast)
      other = findSignature(own, *schema, opset, getExactTypes);
    bool mayLose = mayCast && !other && remedy >= Remedy::LossyCasts;
    if (mayLose)
      other = findSignature(own, *schema, opset, getLossyTypes);
    if (mayLose && other)
      loss = llvm::formatv(
          "{0} is written with casts that lose precision, since onnxruntime "
          "has no kernel for {1} at opset {2}",
          own.name, *llvm::mismatch(own.inputs, other->inputs).first, opset);
    lacksKernel &= !other && (!mayCast || remedy < Remedy::NoKernel);
  }
  if (other)
    results = castAround(node, *other, *this);
  if (succeeded(b.adopt(node)))
    if (std::string reason = onnx::checkNode(node, opset); !reason.empty())
      b.fail(reason);
  if (lacksKernel)
    b.fail("onnxruntime has no " + onnx::getOpType(node) + " for these types");
  return b.hasFailed() ? SmallVector<Value>(results.size()) : results;
}

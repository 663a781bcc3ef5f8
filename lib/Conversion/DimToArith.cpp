#include "paddle-mlir/Conversion/DimToArith.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::paddle;

Value DimEmitter::emit(Dim dim) {
  if (Value known = sizes.lookup(dim.getKey()))
    return known;
  Value sum = dim.isConstant()
                  ? arith::ConstantIntOp::create(builder, dim.getOffset(), 64)
                  : emit(Dim(dim.getOffset()));
  for (const Dim::Term &term : dim.getTerms()) {
    Value product = emit(Dim(term.coefficient));
    for (const DimAtom *factor : term.factors) {
      if (!atoms.contains(factor))
        bind(factor, emit(*factor));
      product = builder.createOrFold<arith::MulIOp>(atoms[factor], product);
    }
    sum = builder.createOrFold<arith::AddIOp>(product, sum);
  }
  return sizes[dim.getKey()] = sum;
}

Value DimEmitter::emit(const DimAtom &atom) {
  auto operands = llvm::map_to_vector(
      atom.operands, [&](Dim operand) { return emit(operand); });
  auto ifEqual = [&](Value a, int64_t b, Value then, Value otherwise) {
    return builder.createOrFold<arith::SelectOp>(
        builder.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::eq, a,
                                            emit(Dim(b))),
        then, otherwise);
  };
  switch (atom.kind) {
  case DimAtom::Min:
    return arith::MinSIOp::create(builder, operands[0], operands[1]);
  case DimAtom::IfZero:
    return ifEqual(operands[0], 0, operands[1], operands[2]);
  case DimAtom::Broadcast:
    return ifEqual(operands[0], 1, operands[1], operands[0]);
  case DimAtom::FloorDiv: {
    // The processor traps on a divisor of 0, and may on -1.
    Value one = emit(Dim(1));
    Value divisor = ifEqual(operands[1], 0, one,
                            ifEqual(operands[1], -1, one, operands[1]));
    Value quotient = arith::FloorDivSIOp::create(builder, operands[0], divisor);
    Value product =
        builder.createOrFold<arith::MulIOp>(operands[0], operands[1]);
    return ifEqual(operands[1], 0, product,
                   ifEqual(operands[1], -1, product, quotient));
  }
  case DimAtom::Scale: {
    Value size =
        arith::SIToFPOp::create(builder, builder.getF32Type(), operands[0]);
    Value factor = arith::ConstantOp::create(
        builder, builder.getF32FloatAttr(atom.factor));
    return arith::FPToSIOp::create(
        builder, builder.getI64Type(),
        arith::MulFOp::create(builder, size, factor));
  }
  case DimAtom::Element:
  case DimAtom::Size:
    break;
  }
  return emitLeaf(atom);
}

void DimEmitter::inRegion(function_ref<void()> body) {
  llvm::SaveAndRestore outerSizes(sizes);
  llvm::SaveAndRestore outerAtoms(atoms);
  body();
}

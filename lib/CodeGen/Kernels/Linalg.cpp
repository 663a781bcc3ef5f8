// Kernels on the plain route, which see their tensors as memrefs.

#include "../Kernel.h"
#include "Kernels.h"
#include "paddle-mlir/Conversion/FormulaToArith.h"
#include "paddle-mlir/Conversion/PaddleToLinalg.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"

#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"

using namespace mlir;
using namespace mlir::paddle;

static Value asMemRef(Kernel &k, const LLVMTypeConverter &converter,
                      const TensorRef &tensor) {
  const Layout &layout = tensor.layout;
  auto sizes = llvm::map_to_vector(layout.sizes,
                                   [](Dim size) { return size.getStatic(); });
  auto strides = llvm::map_to_vector(layout.strides, [](Dim stride) {
    return stride == 0 ? ShapedType::kDynamic : stride.getStatic();
  });
  auto type =
      MemRefType::get(sizes, getSignlessType(tensor.elementType),
                      StridedLayoutAttr::get(k.b.getContext(), 0, strides));

  Value address = k.address(tensor).pointer;
  Values fields = {address, address, k.get(0)};
  for (Dim field : llvm::concat<const Dim>(layout.sizes, layout.strides))
    fields.push_back(k.get(k.size(field)));
  Value descriptor =
      MemRefDescriptor::pack(k.b, k.b.getLoc(), converter, type, fields);
  return UnrealizedConversionCastOp::create(k.b, type, descriptor).getResult(0);
}

/// `tensors` is the output and then the inputs. The kernel is a single task.
static void emitKernel(EntryFunction &entry, StringRef kind,
                       ArrayRef<TensorRef> tensors, StringRef fault,
                       function_ref<void(const LinalgSite &)> lower) {
  Kernel k(entry, kind);
  LLVMTypeConverter converter(entry.getContext());
  auto memrefs = llvm::map_to_vector(tensors, [&](const TensorRef &tensor) {
    return asMemRef(k, converter, tensor);
  });
  lower({k.b, ValueRange(memrefs).drop_front(), memrefs.front(),
         tensors.front().layout.getOrder(),
         [&](Dim size) { return k.get(k.size(size)); },
         [&](Value condition) { k.reportFault(condition); }});
  k.launch(tensors.front().layout.getCount(), fault);
}

constexpr StringLiteral divisionFault = "an integer is divided by zero";

void paddle::emitLinalg(EntryFunction &entry, Operation *op,
                        const TensorRef &output) {
  SmallVector<TensorRef, 3> tensors = {output};
  for (Value operand : getDataOperands(op))
    tensors.push_back(entry.lookup(operand));
  StringRef name = op->getName().stripDialect();
  emitKernel(
      entry, ("linalg_" + name).str(), tensors,
      op->hasTrait<TakesIndices>()
          ? (name + " has an index that is out of range").str()
          : divisionFault.str(),
      [&](const LinalgSite &site) { lowerToLinalg(op, entry.shapes, site); });
}

void paddle::emitLinalgMap(EntryFunction &entry, const Epilogue &epilogue) {
  emitKernel(entry, "linalg_map", epilogue.tensors, divisionFault,
             [&](const LinalgSite &site) {
               lowerFormulaToLinalg(epilogue.formula, site);
             });
}

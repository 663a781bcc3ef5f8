#include "paddle-mlir/Format/Dtype.h"

#include "mlir/IR/Builders.h"
#include "mlir/Support/DebugStringHelper.h"

using namespace mlir;
using namespace mlir::paddle;

static Type toType(MLIRContext *context, const runtime::Dtype &dtype) {
  Builder b(context);
  switch (dtype.kind) {
  case 'b':
    return b.getI1Type();
  case 'i':
    return b.getIntegerType(dtype.bytes * 8);
  case 'u':
    return b.getIntegerType(dtype.bytes * 8, /*isSigned=*/false);
  case 'V':
    return b.getBF16Type();
  default:
    return dtype.bytes == 2   ? b.getF16Type()
           : dtype.bytes == 4 ? b.getF32Type()
                              : b.getF64Type();
  }
}

const runtime::Dtype *paddle::findDtype(Type elementType) {
  for (const runtime::Dtype &dtype : runtime::dtypes)
    if (toType(elementType.getContext(), dtype) == elementType)
      return &dtype;
  return nullptr;
}

std::string paddle::getDtypeName(Type elementType) {
  const runtime::Dtype *dtype = findDtype(elementType);
  return dtype ? std::string(dtype->name) : debugString(elementType);
}

Type paddle::getDtype(MLIRContext *context, StringRef name) {
  const runtime::Dtype *dtype = runtime::findDtype(name);
  return dtype ? toType(context, *dtype) : nullptr;
}

Type paddle::getDtype(MLIRContext *context, char kind, unsigned bytes) {
  for (const runtime::Dtype &dtype : runtime::dtypes)
    if (dtype.kind == kind && dtype.bytes == bytes)
      return toType(context, dtype);
  return {};
}

double paddle::getTolerance(Type elementType) {
  auto real = dyn_cast<FloatType>(elementType);
  if (!real)
    return 0;
  return real.getWidth() == 16 ? 2e-2 : 1e-4;
}

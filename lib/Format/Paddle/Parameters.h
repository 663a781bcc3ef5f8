// Paddle's tensor types and weight files.

#ifndef PADDLE_MLIR_LIB_FORMAT_PADDLE_PARAMETERS_H
#define PADDLE_MLIR_LIB_FORMAT_PADDLE_PARAMETERS_H

#include "paddle-mlir/Dialect/HostTensor.h"
#include "paddle-mlir/Format/Paddle/OpDesc.h"

#include <map>

namespace mlir::paddle {

/// The element type for a VarType::Type, or null if we have none.
Type getPaddleElementType(MLIRContext *context, int64_t dataType);
/// The VarType::Type for an element type, or -1 if Paddle has none.
int32_t getPaddleDataType(Type type);
proto::VarType::TensorDesc describeTensor(RankedTensorType type);
/// Why the type is past a limit, or "".
std::string findPaddleTensorExcess(MLIRContext *context,
                                   const proto::VarType::TensorDesc &desc);
/// Null if the element type is unsupported or the size past a limit.
RankedTensorType getPaddleTensorType(MLIRContext *context,
                                     const proto::VarType::TensorDesc &desc);

/// Sorted by name, which is the order of a combined file.
using ParameterTypes = std::map<std::string, RankedTensorType>;
using Parameters = std::map<std::string, HostTensor>;

/// Reads a file that holds exactly the `declared` weights, back to back.
llvm::Expected<Parameters>
readCombinedParameters(StringRef path, const ParameterTypes &declared);
/// Reads each weight from the file of its name beside `program`.
llvm::Expected<Parameters>
readSeparateParameters(StringRef program, const ParameterTypes &declared);
void writeCombinedParameters(const Parameters &parameters, raw_ostream &stream);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_FORMAT_PADDLE_PARAMETERS_H

// Python's literals and names. Nothing from a model becomes code.

#ifndef PADDLE_MLIR_LIB_FORMAT_PYTHON_SYNTAX_H
#define PADDLE_MLIR_LIB_FORMAT_PYTHON_SYNTAX_H

#include "paddle-mlir/Dialect/HostTensor.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

namespace mlir::paddle::python {

/// A string literal in ASCII.
std::string quote(StringRef text);
std::string spell(Number value, Type type);
std::string spell(ArrayRef<int64_t> values);
/// A bool, number, string, dtype, None, or a list of these.
std::string spell(Attribute attribute);

/// Hands out identifiers that are unique, and neither a keyword nor a name that
/// the written code uses.
class Names {
public:
  /// As close to `wish` as can be.
  std::string claim(StringRef wish);
  /// `stem` with the next number.
  std::string next(StringRef stem);

private:
  llvm::StringSet<> taken;
  llvm::StringMap<unsigned> counts;
};

/// Writes a pickled dict of NumPy arrays, as `paddle.load` reads it.
void writeStateDict(raw_ostream &stream,
                    ArrayRef<std::pair<std::string, HostTensor>> tensors);

} // namespace mlir::paddle::python

#endif // PADDLE_MLIR_LIB_FORMAT_PYTHON_SYNTAX_H

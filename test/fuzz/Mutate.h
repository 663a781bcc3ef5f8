// Changes one field of a file and keeps its framing intact. Most changes to raw
// bytes never get past protobuf or the JSON parser.

#ifndef PADDLE_MLIR_TEST_FUZZ_MUTATE_H
#define PADDLE_MLIR_TEST_FUZZ_MUTATE_H

#include "llvm/ADT/StringRef.h"

#include <optional>
#include <random>
#include <string>

namespace mlir::paddle::fuzz {

using Random = std::minstd_rand;

// Each gives nothing if the input is not in its format.
std::optional<std::string> mutateProtobuf(llvm::StringRef bytes,
                                          Random &random);
std::optional<std::string> mutateJson(llvm::StringRef text, Random &random);

} // namespace mlir::paddle::fuzz

#endif // PADDLE_MLIR_TEST_FUZZ_MUTATE_H

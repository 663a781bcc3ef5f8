// Parses a large JSON document a piece at a time. LLVM's parser takes 4 KB for
// each object, and recurses without a limit.

#ifndef PADDLE_MLIR_LIB_FORMAT_PADDLE_JSONOUTLINE_H
#define PADDLE_MLIR_LIB_FORMAT_PADDLE_JSONOUTLINE_H

#include "llvm/Support/JSON.h"

namespace mlir::paddle {

class JsonOutline {
public:
  /// The document, with `[index]` in place of each piece: an array or object
  /// that has `depth` others around it. `document` must outlive this.
  llvm::Expected<llvm::json::Value> parse(llvm::StringRef document, int depth);
  llvm::Expected<llvm::json::Value> parsePiece(size_t index) const;

private:
  llvm::StringRef text;
  std::vector<llvm::StringRef> pieces;
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_FORMAT_PADDLE_JSONOUTLINE_H

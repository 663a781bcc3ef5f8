// The importer's access to one op. It notes what is read, so that nothing in
// the file is passed over in silence.

#ifndef PADDLE_MLIR_LIB_FORMAT_PADDLE_OPREADER_H
#define PADDLE_MLIR_LIB_FORMAT_PADDLE_OPREADER_H

#include "paddle-mlir/Dialect/Paddle/GraphBuilder.h"
#include "paddle-mlir/Format/Paddle/OpDesc.h"

#include "llvm/ADT/StringSet.h"

#include <functional>

namespace mlir::paddle {

class OpReader : public GraphBuilder {
public:
  using Ints = SmallVector<int64_t>;

  /// `operands` holds the value of each variable that the op reads.
  OpReader(const GraphBuilder &builder, OpDesc desc,
           const llvm::StringMap<Value> &operands, bool feedsOnlyOutputs)
      : GraphBuilder(builder), desc(desc), operands(operands),
        onlyOutputs(feedsOnlyOutputs) {}

  /// Whether the slot holds any variable.
  bool has(StringRef slot) const;
  Value input(StringRef slot);
  SmallVector<Value> inputs(StringRef slot);
  /// A list of sizes as an i64 vector: from the first of `slots` that is
  /// filled, else from the attribute.
  Value sizes(ArrayRef<StringRef> slots, StringRef attribute);
  void output(StringRef slot, ArrayRef<Value> values);

  // Files differ in the width and kind of numbers, so these take any. The
  // fallback is the default of the ProgramDesc format.
  int64_t getInt(StringRef name, int64_t fallback);
  bool getBool(StringRef name, bool fallback) {
    return getInt(name, fallback) != 0;
  }
  double getReal(StringRef name, double fallback);
  std::string getString(StringRef name, StringRef fallback);
  Ints getInts(StringRef name, ArrayRef<int64_t> fallback = {});
  SmallVector<double> getReals(StringRef name);
  /// Null if the attribute is absent or -1.
  Type getDtype(StringRef name);
  /// Refuses any other value.
  void expect(StringRef name, double value);
  /// Marks attributes that cannot change the result.
  void ignore(ArrayRef<StringRef> names);

  /// Refuses a form of the op that is valid in Paddle.
  Value refuse(const Twine &what);
  /// Refuses any attribute or input that was neither read nor is known to be
  /// irrelevant.
  void checkAllRead();
  bool wasRefused() const { return refused; }

  /// Whether only elementwise ops stand between this op and the outputs.
  bool feedsOnlyOutputs() const { return onlyOutputs; }
  const llvm::StringMap<Value> &getResults() const { return results; }

private:
  std::optional<OpDesc::Attr> take(StringRef name);
  /// Nothing if the attribute is absent or no number.
  std::optional<SmallVector<long double>> takeNumbers(StringRef name);
  std::optional<long double> takeNumber(StringRef name);

  OpDesc desc;
  const llvm::StringMap<Value> &operands;
  llvm::StringMap<Value> results;
  llvm::StringSet<> readAttrs, readSlots;
  bool onlyOutputs;
  bool refused = false;
};

/// By the op's type in the file.
using OpImporters = llvm::StringMap<std::function<void(OpReader &)>>;
void addMathImporters(OpImporters &importers);
void addShapeImporters(OpImporters &importers);
void addWindowImporters(OpImporters &importers);

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_FORMAT_PADDLE_OPREADER_H

// Turns a program, whose ops overwrite variables, into a function.

#ifndef PADDLE_MLIR_LIB_FORMAT_PADDLE_PROGRAMIMPORTER_H
#define PADDLE_MLIR_LIB_FORMAT_PADDLE_PROGRAMIMPORTER_H

#include "OpReader.h"
#include "Parameters.h"
#include "Program.h"
#include "paddle-mlir/Format/Paddle/Import.h"

namespace mlir::paddle {

class ProgramImporter {
public:
  ProgramImporter(MLIRContext *context, StringRef path, ProgramFile &file,
                  const PaddleImportOptions &options)
      : builder(context), path(path), file(file), options(options) {}

  LogicalResult import(ModuleOp module);

private:
  using Names = std::vector<std::string>;
  using Variables = llvm::StringMap<Value>;

  struct Site {
    proto::BlockDesc &block;
    int position;

    proto::OpDesc &getOp() const { return *block.mutable_ops(position); }
  };
  struct Port {
    std::string variable, name;
    Location loc;
  };

  // Import.cpp
  LogicalResult index(Location loc);
  LogicalResult loadParameters(ModuleOp module);
  FailureOr<std::map<int32_t, Port>> findPorts(StringRef type);

  // ImportBlock.cpp
  Location getLoc(const Site &site);
  RankedTensorType getDeclaredType(StringRef name);
  bool isArray(StringRef name) const;
  /// Keeps the first error, which `import` reports.
  LogicalResult fail(Location loc, const Twine &message);
  /// Null if the variable has no value.
  Value read(const std::string &name);
  bool feedsOnlyOutputs(const Site &site);
  LogicalResult standIn(const Site &site, StringRef reason);
  LogicalResult importOp(const Site &site);
  LogicalResult importBlock(proto::BlockDesc &block);

  // ImportControlFlow.cpp
  /// Nothing unless the op only concerns variables and blocks.
  std::optional<LogicalResult> importControlFlow(const Site &site);
  /// Null after an error.
  proto::BlockDesc *getSubBlock(const Site &site, StringRef attribute);
  /// The variables from outside `block` that it writes.
  Names findWritten(proto::BlockDesc &block);
  Value readCondition(GraphBuilder &g, const Site &site, StringRef slot);
  void importAlias(const Site &site);
  /// Runs one of `arms`, and binds `written` to what that leaves in them.
  /// `key` identifies the branch among all in the program.
  void importBranches(GraphBuilder &g, Value condition, const Names &written,
                      std::pair<const void *, size_t> key,
                      ArrayRef<function_ref<LogicalResult()>> arms);
  void importConditionalBlock(GraphBuilder &g, const Site &site);
  void importSelectInput(GraphBuilder &g, const Site &site);
  void importWhile(GraphBuilder &g, const Site &site);

  OpBuilder builder;
  StringRef path;
  ProgramFile &file;
  const PaddleImportOptions &options;
  Block *body = nullptr;
  llvm::StringMap<const proto::VarDesc *> declarations;
  llvm::StringSet<> used;
  ParameterTypes parameterTypes;
  Parameters parameters;
  Variables variables, weights;
  ShapeAnalysis shapes;
  /// Remembered, or nested branches would take exponential time.
  std::map<std::pair<const void *, size_t>, SmallVector<Type>> branchTypes;
  bool hasStandIns = false;
  std::optional<std::pair<Location, std::string>> error;
};

} // namespace mlir::paddle

#endif // PADDLE_MLIR_LIB_FORMAT_PADDLE_PROGRAMIMPORTER_H

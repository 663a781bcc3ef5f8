// `convert`: rewrites and writes a model, and says what changed.

#include "../Progress.h"
#include "Commands.h"

#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::paddle;
using OpCounts = std::map<std::string, int64_t>;

static void printCounts(const OpCounts &before, const OpCounts &after) {
  std::map<StringRef, std::array<int64_t, 2>> rows;
  std::array<int64_t, 2> total = {};
  for (auto [column, counts] : llvm::enumerate(std::array{&before, &after})) {
    for (const auto &[name, count] : *counts) {
      rows[name][column] = count;
      total[column] += count;
    }
  }
  constexpr const char *layout = "{0,8} {1,8}  {2}\n";
  llvm::outs() << llvm::formatv(layout, "before", "after", "op");
  for (const auto &[name, row] : rows)
    llvm::outs() << llvm::formatv(layout, row[0], row[1], name);
  llvm::outs() << llvm::formatv(layout, total[0], total[1], "total");
}

static llvm::Error rewriteAndSave(Model &model, const ConvertOptions &options) {
  MLIRContext *context = model.getModule().getContext();
  if (llvm::Error error = applyPatterns(
          model, options.patterns,
          options.optimize ? ModelForm::Fused : ModelForm::Converted))
    return error;
  if (options.optimize)
    if (llvm::Error error = withProgress("Optimizing", context,
                                         [&] { return model.optimize(); }))
      return error;
  return withProgress("Writing", context,
                      [&] { return model.save(options.path, options.save); });
}

llvm::Error paddle::convert(Model &model, const ConvertOptions &options) {
  std::string extension = llvm::sys::path::extension(options.path).lower();
  if (options.check && extension == ".py")
    return refuse("--check cannot run a .py file, which needs Paddle");
  if (!options.check && !options.inputs.empty())
    return refuse("convert takes --input only with --check");

  OpCounts before = model.countOps();
  OwningOpRef<ModuleOp> source =
      options.check ? model.getModule().clone() : nullptr;
  if (llvm::Error error = rewriteAndSave(model, options))
    return error;
  printWarnings(model);
  if (!options.check &&
      llvm::is_contained({".py", ".mlir", ".mlirbc"}, StringRef(extension))) {
    printCounts(before, model.countOps());
    return llvm::Error::success();
  }

  // The other formats decompose ops in their own ways, so the file is counted.
  auto written = withProgress("Reading back", nullptr,
                              [&] { return Model::load(options.path); });
  if (!written) {
    std::string message = "'" + options.path +
                          "' was written, but cannot be read back:\n" +
                          llvm::toString(written.takeError());
    if (options.check)
      return refuse(message);
    llvm::errs() << "warning: " << message << "\n";
    return llvm::Error::success();
  }
  printCounts(before, (*written)->countOps());
  return options.check ? checkConversion(model, *source, **written, options)
                       : llvm::Error::success();
}

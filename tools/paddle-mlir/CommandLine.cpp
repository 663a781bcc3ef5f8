#include "CommandLine.h"
#include "../Help.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::paddle;

constexpr StringLiteral aboutModel =
    "MODEL is an .onnx, .pdmodel, PIR .json, .mlir or .mlirbc file, or a "
    "Paddle model's folder.\n";
constexpr StringLiteral aboutPatterns =
    "FILE is a .pdll, .pdl or .py file. With none, the built-in patterns are "
    "checked.\n";

namespace {
struct Page {
  cl::SubCommand &command;
  StringRef arguments;
  SmallVector<StringRef> examples;
};
} // namespace

static void printOverview(ArrayRef<Page> pages) {
  llvm::outs() << "Optimizes, converts and runs Paddle and ONNX models.\n\n"
               << "usage: paddle-mlir COMMAND MODEL [options]\n"
               << aboutModel << "\nCommands:\n";
  for (const Page &page : pages)
    llvm::outs() << llvm::formatv("  {0,-16}{1}\n", page.command.getName(),
                                  page.command.getDescription());
  llvm::outs() << "\nExamples:\n";
  for (const Page &page : pages)
    llvm::outs() << "  paddle-mlir " << page.command.getName() << " "
                 << page.examples.front() << "\n";
  llvm::outs() << "\n'paddle-mlir COMMAND --help' shows a command's options.\n";
}

void CommandLine::printHelp(StringRef command) {
  const Page pages[] = {
      {info,
       "",
       {"model.onnx", "model.onnx --json", "model.onnx --graph model.svg",
        "model.onnx --graph part.svg --from conv_3 --to relu_7"}},
      {convert,
       " -o FILE.{onnx,pdmodel,json,py,mlir,mlirbc}",
       {"model.pdmodel -o out.onnx --check",
        "model.onnx --patterns mine.pdll --explain-misses -o out.mlir"}},
      {run,
       "",
       {"model.onnx --input x=x.npy -o results", "model.onnx --random-inputs"}},
      {bench, "", {"model.onnx --shape x=1x3x64x64 --threads 2 --profile"}},
      {compile,
       " -o FILE.{so,o}",
       {"model.onnx -o libmodel.so", "model.onnx --cpu cortex-a72 -o model.o"}},
      {compare,
       " OTHER",
       {"before.onnx after.onnx", "a.pdmodel b.onnx --input x=x.npy"}},
      {pattern,
       "",
       {"model.onnx --from conv_3 --to relu_7", "model.onnx --to y --python"}},
      {checkPatterns, "", {"mine.pdll", "mine.pdll rules.py --strict"}}};
  const Page *page = llvm::find_if(
      pages, [&](const Page &p) { return p.command.getName() == command; });
  if (page == std::end(pages))
    return printOverview(pages);

  bool takesModel = &page->command != &checkPatterns;
  llvm::outs() << page->command.getDescription() << ".\n\nusage: paddle-mlir "
               << command << (takesModel ? " MODEL" : " [FILE...]")
               << page->arguments << " [options]\n"
               << (takesModel ? aboutModel : aboutPatterns) << "\nExamples:\n";
  for (StringRef example : page->examples)
    llvm::outs() << "  paddle-mlir " << command << " " << example << "\n";
  // Every command takes the shared flags, but lists only those that it uses.
  bool describes = &page->command == &info || &page->command == &pattern;
  if (describes)
    for (cl::Option *idle :
         std::initializer_list<cl::Option *>{&threads, &plain})
      idle->setHiddenFlag(cl::Hidden);
  printOptions(category, page->command);
  if (takesModel && !describes && &page->command != &convert)
    printOptions(compilerCategory, page->command);
  if (&page->command != &compare && &page->command != &pattern)
    printOptions(patternCategory, page->command);
}

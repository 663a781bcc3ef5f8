// `info --graph`: a model in Graphviz's language.

#include "Commands.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"
#include "paddle-mlir/Format/Npy.h"
#include "paddle-mlir/Format/Output.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Unicode.h"

using namespace mlir;
using namespace mlir::paddle;

/// Of a longer name, the end is shown, which is where exporters' names differ.
constexpr size_t maxNameLength = 40;

/// A name as text inside a quoted label. Graphviz would read `\N` and `&lt;`
/// there, and would copy a control character into SVG, which XML forbids.
static std::string escape(StringRef name) {
  std::wstring characters, shown;
  llvm::ConvertUTF8toWide(llvm::json::fixUTF8(name), characters);
  if (characters.size() > maxNameLength)
    characters = L"…" + characters.substr(characters.size() - maxNameLength);
  for (wchar_t c : characters) {
    if (c == '"' || c == '\\')
      shown += '\\';
    shown += llvm::sys::unicode::isPrintable(c) ? c : L'\uFFFD';
    if (c == '&')
      shown += L"amp;";
  }
  std::string text;
  llvm::convertWideToUTF8(shown, text);
  return text;
}

/// "float32 1x3x?x?", or "" where nothing is known.
static std::string describeType(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (!type || !type.getElementType().isIntOrFloat())
    return "";
  return getDtypeName(type.getElementType()) + " " + describeShape(type);
}

/// Weights would outnumber the ops, so they are lines in their users' boxes.
static bool isInline(Operation *op) {
  return isa<onnx::NoneOp, onnx::ConstantOp, ParameterOp>(op) ||
         op->hasTrait<OpTrait::ConstantLike>();
}

namespace {
class DotWriter {
public:
  explicit DotWriter(raw_ostream &out) : out(out) {}
  void write(func::FuncOp function);

private:
  int addNode(ArrayRef<std::string> lines, StringRef style = "");
  void connect(ValueRange sources, int node);
  void writeOps(Block &block);
  void writeOp(Operation *op);

  raw_ostream &out;
  /// After all nodes, since an edge in a cluster would pull its ends in.
  std::string edges;
  DenseMap<Value, int> producers;
  int count = 0;
};
} // namespace

constexpr StringLiteral portStyle = R"(, fillcolor="#fdebc8")";

int DotWriter::addNode(ArrayRef<std::string> lines, StringRef style) {
  out << "  n" << count << " [label=\"";
  llvm::ListSeparator separator("\\n");
  for (StringRef line : lines)
    if (!line.empty())
      out << separator << escape(line);
  out << "\"" << style << "];\n";
  return count++;
}

void DotWriter::connect(ValueRange sources, int node) {
  for (Value source : sources)
    if (auto found = producers.find(source); found != producers.end())
      edges += llvm::formatv("  n{0} -> n{1};\n", found->second, node);
}

void DotWriter::writeOps(Block &block) {
  for (Operation &op : block.without_terminator())
    if (!isInline(&op))
      writeOp(&op);
}

void DotWriter::writeOp(Operation *op) {
  SmallVector<std::string> lines = {getCountedName(op),
                                    getTensorName(op->getLoc()).str()};
  for (Value operand : op->getOperands())
    if (std::string type = describeType(operand);
        !producers.contains(operand) && !type.empty())
      lines.push_back("with " + type);
  for (Value result : op->getResults())
    if (std::string type = describeType(result); !type.empty())
      lines.push_back("→ " + type);
  int node = addNode(lines);
  connect(op->getOperands(), node);
  for (Value result : op->getResults())
    producers[result] = node;

  for (Region &region : op->getRegions()) {
    for (Block &block : region) {
      out << "  subgraph cluster" << count++ << " {\n";
      for (BlockArgument argument : block.getArguments())
        producers[argument] =
            addNode({"argument " + std::to_string(argument.getArgNumber()),
                     describeType(argument)},
                    portStyle);
      writeOps(block);
      int end = addNode({"region " + std::to_string(region.getRegionNumber())},
                        portStyle);
      if (block.mightHaveTerminator())
        connect(block.back().getOperands(), end);
      edges += llvm::formatv("  n{0} -> n{1} [style=dashed];\n", end, node);
      out << "  }\n";
    }
  }
}

void DotWriter::write(func::FuncOp function) {
  // nslimit bounds the layout's time on graphs of thousands of ops.
  out << R"(digraph model {
  graph [ranksep=0.3, nslimit=10, color="#9aa5b1", style=rounded];
  node [shape=box, style="rounded,filled", fillcolor="#e3edf7", color="#52606d",
        fontname="sans-serif", fontsize=10];
  edge [color="#52606d", arrowsize=0.7];
)";
  for (BlockArgument input : function.getArguments())
    producers[input] = addNode(
        {getInputName(function, input.getArgNumber()), describeType(input)},
        portStyle);
  for (Block &block : function) {
    writeOps(block);
    for (auto [i, output] : llvm::enumerate(block.back().getOperands()))
      if (isa<func::ReturnOp>(block.back()))
        connect(output,
                addNode({getOutputName(function, i), describeType(output)},
                        portStyle));
  }
  out << edges << "}\n";
}

static llvm::Error writeDot(func::FuncOp function, StringRef path) {
  return writeFile(path, [&](raw_ostream &stream) {
    DotWriter(stream).write(function);
    return llvm::Error::success();
  });
}

static llvm::Error writeSvg(func::FuncOp function, StringRef path) {
  llvm::ErrorOr<std::string> dot = llvm::sys::findProgramByName("dot");
  if (!dot)
    return llvm::createStringError("'" + path +
                                   "': drawing needs 'dot', from the package "
                                   "graphviz; a .dot file does not");
  SmallString<128> source, drawing;
  if (std::error_code code =
          llvm::sys::fs::createTemporaryFile("paddle-mlir", "dot", source))
    return llvm::createFileError(path, code);
  drawing = (source + ".svg").str();
  llvm::FileRemover sourceRemover(source), drawingRemover(drawing);
  if (llvm::Error error = writeDot(function, source))
    return error;
  int status = llvm::sys::ExecuteAndWait(*dot, {"dot", "-Tsvg", "-O", source});
  auto svg = llvm::MemoryBuffer::getFile(drawing);
  if (status != 0 || !svg)
    return llvm::createStringError("'" + path + "': '" + *dot + "' failed");
  return writeFile(path, (*svg)->getBuffer());
}

llvm::Error paddle::drawGraph(const Model &model, StringRef path) {
  std::string extension = llvm::sys::path::extension(path).lower();
  if (extension != ".svg" && extension != ".dot")
    return refuse("cannot write '" + path +
                  "': a graph is an .svg or a .dot file");
  llvm::Expected<func::FuncOp> function = findFunction(model);
  if (!function)
    return function.takeError();
  if (llvm::Error error =
          (extension == ".svg" ? writeSvg : writeDot)(*function, path))
    return refuse("cannot write " + llvm::toString(std::move(error)));
  return llvm::Error::success();
}

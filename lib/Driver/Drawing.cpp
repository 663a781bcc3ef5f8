// A model in Graphviz's language.

#include "paddle-mlir/Driver/Drawing.h"
#include "Outline.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Driver/Model.h"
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

/// The second line in the box of one or more ports.
static std::string describeOthers(ValueRange ports) {
  return ports.size() == 1
             ? describeType(ports.front())
             : "and " + std::to_string(ports.size() - 1) + " more";
}

namespace {
class DotWriter {
public:
  DotWriter(raw_ostream &out, const Outline &outline)
      : out(out), outline(outline) {}
  void write(func::FuncOp function);

private:
  int addNode(ArrayRef<std::string> lines, StringRef style = "");
  void connect(ValueRange sources, int node);
  void openFrame(StringRef label);
  void writeOps(Block &block);
  void writeOp(Operation *op);
  void writeFold(const Outline::Fold &fold);
  void writeInputs(func::FuncOp function);
  void writeOutputs(func::FuncOp function, ValueRange outputs);

  raw_ostream &out;
  const Outline &outline;
  /// After all nodes, since an edge in a cluster would pull its ends in.
  std::string edges;
  DenseSet<std::pair<int, int>> connected;
  DenseMap<Value, int> producers;
  int count = 0;
};
} // namespace

constexpr StringLiteral portStyle = R"(, fillcolor="#fdebc8")",
                        foldStyle = R"(, shape=box3d, fillcolor="#d9ead3")";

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
    if (auto found = producers.find(source);
        found != producers.end() && found->second != node &&
        connected.insert({found->second, node}).second)
      edges += llvm::formatv("  n{0} -> n{1};\n", found->second, node);
}

void DotWriter::openFrame(StringRef label) {
  out << "  subgraph cluster" << count++ << " {\n  label=\"" << label
      << "\";\n";
}

void DotWriter::writeOps(Block &block) {
  for (Operation &op : block.without_terminator()) {
    SmallVector<int, 1> opened = outline.opens.lookup(&op);
    for (int number : llvm::reverse(opened))
      openFrame("block " + std::to_string(number));
    if (auto fold = outline.folds.find(&op); fold != outline.folds.end())
      writeFold(fold->second);
    else if (!isDrawnInline(&op) && !outline.hidden.contains(&op))
      writeOp(&op);
    for (size_t i = outline.closes.lookup(&op).size(); i > 0; --i)
      out << "  }\n";
  }
}

void DotWriter::writeFold(const Outline::Fold &fold) {
  int node = addNode(fold.lines, foldStyle);
  for (Operation *op : fold.ops) {
    op->walk([&](Operation *inner) { connect(inner->getOperands(), node); });
    for (Value result : op->getResults())
      producers[result] = node;
  }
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
      openFrame("");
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

/// The inputs that only folds use, such as the caches of later layers, share a
/// box.
void DotWriter::writeInputs(func::FuncOp function) {
  SmallVector<Value> folded;
  for (BlockArgument input : function.getArguments()) {
    if (!input.use_empty() &&
        llvm::all_of(input.getUsers(), [&](Operation *user) {
          return outline.hidden.contains(user);
        }))
      folded.push_back(input);
    else
      producers[input] = addNode(
          {getInputName(function, input.getArgNumber()), describeType(input)},
          portStyle);
  }
  if (folded.empty())
    return;
  unsigned first = cast<BlockArgument>(folded.front()).getArgNumber();
  int node = addNode({getInputName(function, first), describeOthers(folded)},
                     portStyle);
  for (Value input : folded)
    producers[input] = node;
}

/// Likewise the outputs that folds give.
void DotWriter::writeOutputs(func::FuncOp function, ValueRange outputs) {
  SmallVector<Value> folded;
  std::string firstName;
  for (auto [i, output] : llvm::enumerate(outputs)) {
    std::string name = getOutputName(function, i);
    if (!outline.hidden.contains(output.getDefiningOp())) {
      connect(output, addNode({name, describeType(output)}, portStyle));
      continue;
    }
    if (folded.empty())
      firstName = name;
    folded.push_back(output);
  }
  if (!folded.empty())
    connect(folded, addNode({firstName, describeOthers(folded)}, portStyle));
}

void DotWriter::write(func::FuncOp function) {
  // nslimit bounds the layout's time on graphs of thousands of ops.
  out << R"(digraph model {
  graph [ranksep=0.3, nslimit=10, color="#9aa5b1", style=rounded,
         fontname="sans-serif", labeljust=l];
  node [shape=box, style="rounded,filled", fillcolor="#e3edf7", color="#52606d",
        fontname="sans-serif", fontsize=10];
  edge [color="#52606d", arrowsize=0.7];
)";
  writeInputs(function);
  for (Block &block : function) {
    writeOps(block);
    if (isa<func::ReturnOp>(block.back()))
      writeOutputs(function, block.back().getOperands());
  }
  out << edges << "}\n";
}

static llvm::Error writeDot(func::FuncOp function, const Outline &outline,
                            StringRef path) {
  return writeFile(path, [&](raw_ostream &stream) {
    DotWriter(stream, outline).write(function);
    return llvm::Error::success();
  });
}

static llvm::Error writeSvg(func::FuncOp function, const Outline &outline,
                            StringRef path) {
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
  if (llvm::Error error = writeDot(function, outline, source))
    return error;
  int status = llvm::sys::ExecuteAndWait(*dot, {"dot", "-Tsvg", "-O", source});
  auto svg = llvm::MemoryBuffer::getFile(drawing);
  if (status != 0 || !svg)
    return llvm::createStringError("'" + path + "': '" + *dot + "' failed");
  return writeFile(path, (*svg)->getBuffer());
}

llvm::Error paddle::drawGraph(func::FuncOp function, StringRef path,
                              bool whole) {
  std::string extension = llvm::sys::path::extension(path).lower();
  if (extension != ".svg" && extension != ".dot")
    return llvm::createStringError("error: cannot write '" + path +
                                   "': a graph is an .svg or a .dot file");
  Outline outline = whole ? Outline() : Outline::get(function);
  if (llvm::Error error =
          (extension == ".svg" ? writeSvg : writeDot)(function, outline, path))
    return llvm::createStringError("error: cannot write " +
                                   llvm::toString(std::move(error)));
  return llvm::Error::success();
}

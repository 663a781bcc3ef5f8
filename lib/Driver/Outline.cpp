// A network's layers follow one another in its file, so a repeated block shows
// as a run in the list of ops. With a letter for each kind of op,
//
//   E  A B B C  A B B C  A B B C  F
//
// the run that hides the most has the period 4. Its first block is drawn, and
// the other two become one box. The same is then done before, in and after that
// block. Once the drawing is full, all that is left becomes one box too.

#include "Outline.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"
#include "paddle-mlir/Driver/Model.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::paddle;

/// A graph of fewer ops is drawn whole, and none gets many more boxes than the
/// second number, past which Graphviz is slow and nobody reads on.
constexpr size_t minOpsToFold = 200, maxBoxes = 600;
/// A fold that hides fewer ops makes a drawing no clearer.
constexpr size_t minHidden = 24;
/// Bounds the search, which tries every period at every op.
constexpr size_t maxPeriod = 1000, maxSearched = 20000;

bool paddle::isDrawnInline(Operation *op) {
  return isa<onnx::NoneOp, onnx::ConstantOp, ParameterOp>(op) ||
         op->hasTrait<OpTrait::ConstantLike>();
}

static SmallVector<Operation *> listOps(Block &block) {
  SmallVector<Operation *> ops;
  for (Operation &op : block.without_terminator())
    if (!isDrawnInline(&op))
      ops.push_back(&op);
  return ops;
}

/// Equal for ops of one name, with weights of the same shapes and like regions.
static size_t classify(Operation *op) {
  llvm::hash_code kind = llvm::hash_value(getCountedName(op));
  for (Value operand : op->getOperands())
    if (Operation *source = operand.getDefiningOp();
        source && isDrawnInline(source))
      kind = llvm::hash_combine(kind, operand.getType());
  for (Region &region : op->getRegions())
    for (Block &block : region)
      for (Operation *inner : listOps(block))
        kind = llvm::hash_combine(kind, classify(inner));
  return kind;
}

namespace {
struct Run {
  size_t start = 0, period = 0, copies = 0;

  /// The ops after the first block.
  size_t countHidden() const { return period * copies; }
};

struct Planner {
  void plan(Block &block);
  /// Returns how many of the ops it got to before the drawing was full.
  size_t plan(ArrayRef<Operation *> ops, ArrayRef<size_t> kinds);
  void hide(ArrayRef<Operation *> ops, SmallVector<std::string> lines);

  Outline outline;
  size_t boxes = 0;
  int blocks = 0;
};
} // namespace

static Run findRun(ArrayRef<size_t> kinds) {
  Run best;
  for (size_t period = 1; period <= std::min(maxPeriod, kinds.size() / 2);
       ++period) {
    // How many ops in a row have been like the one a period later.
    size_t alike = 0;
    for (size_t i = 0; i + period < kinds.size(); ++i) {
      alike = kinds[i] == kinds[i + period] ? alike + 1 : 0;
      if (alike > best.countHidden() && alike % period == 0)
        best = {i + 1 - alike, period, alike / period};
    }
  }
  return best;
}

void Planner::hide(ArrayRef<Operation *> ops, SmallVector<std::string> lines) {
  for (Operation *op : ops)
    op->walk([&](Operation *inner) { outline.hidden.insert(inner); });
  outline.folds[ops.front()] = {llvm::to_vector(ops), std::move(lines)};
  ++boxes;
}

size_t Planner::plan(ArrayRef<Operation *> ops, ArrayRef<size_t> kinds) {
  Run run = boxes < maxBoxes ? findRun(kinds.take_front(maxSearched)) : Run();
  if (run.countHidden() < minHidden) {
    size_t done = 0;
    for (; done < ops.size() && boxes < maxBoxes; ++done) {
      ++boxes;
      for (Region &region : ops[done]->getRegions())
        for (Block &block : region)
          plan(block);
    }
    return done;
  }
  auto planPart = [&](size_t begin, size_t end) {
    return begin +
           plan(ops.slice(begin, end - begin), kinds.slice(begin, end - begin));
  };
  size_t second = run.start + run.period, after = second + run.countHidden();
  if (size_t done = planPart(0, run.start); done < run.start)
    return done;
  if (size_t done = planPart(run.start, second); done < second)
    return done;
  int number = ++blocks;
  outline.opens[ops[run.start]].push_back(number);
  outline.closes[ops[second - 1]].push_back(number);
  hide(ops.slice(second, run.countHidden()),
       {llvm::formatv("{0} more like block {1}", run.copies, number),
        llvm::formatv("{0} ops in all", run.countHidden())});
  return planPart(after, ops.size());
}

void Planner::plan(Block &block) {
  SmallVector<Operation *> ops = listOps(block);
  size_t done = plan(ops, llvm::map_to_vector(ops, classify));
  if (done < ops.size())
    hide(ArrayRef(ops).drop_front(done),
         {llvm::formatv("{0} more ops", ops.size() - done),
          "--from and --to draw a part"});
}

Outline Outline::get(func::FuncOp function) {
  size_t count = 0;
  function.walk([&](Operation *op) { count += !isDrawnInline(op); });
  Planner planner;
  if (count >= minOpsToFold)
    for (Block &block : function)
      planner.plan(block);
  return std::move(planner.outline);
}

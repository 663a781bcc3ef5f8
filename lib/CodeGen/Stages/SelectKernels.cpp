// Gives each group the cheapest kind of kernel that can compute it.

#include "../Kernels/Catalog.h"
#include "Stages.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::paddle;

namespace {
struct Choice {
  const KernelKind *kind = nullptr;
  double cost = 0;
};
} // namespace

static Choice findCheapest(const Group &group,
                           function_ref<bool(const KernelKind &)> isAllowed) {
  Choice best;
  for (const KernelKind &kind : getKernelKinds()) {
    std::optional<double> cost =
        (group.tuned || kind.isPlain) && isAllowed(kind)
            ? kind.estimateCost(group)
            : std::nullopt;
    if (cost &&
        (!best.kind || *cost * kind.handicap < best.cost * best.kind->handicap))
      best = {&kind, *cost};
  }
  return best;
}

static LogicalResult selectKernel(FusedOp op, const StageContext &context) {
  Group group(op, context);
  Choice choice;
  if (std::optional<StringRef> wanted = op.getKernel()) {
    llvm::SetVector<StringRef> names;
    for (const KernelKind &kind : getKernelKinds())
      names.insert(kind.name);
    if (!names.contains(*wanted))
      return emitError(op.getLoc())
             << "there is no kernel '" << *wanted << "': the kernels are "
             << llvm::join(names, ", ");
    choice = findCheapest(group, [&](const KernelKind &kind) {
      return kind.name == *wanted &&
             op.getTile().value_or(kind.tile) == kind.tile;
    });
    if (!choice.kind && context.tuned)
      emitWarning(op.getLoc()) << "the kernel '" << *wanted
                               << "' cannot compute this group with these "
                                  "options, so another is chosen";
  }
  if (!choice.kind)
    choice = findCheapest(group, [](const KernelKind &) { return true; });
  if (!choice.kind)
    return emitError(op.getLoc(), "no kernel can compute this group");

  Builder builder(op);
  op.setKernel(choice.kind->name);
  op.setTileAttr(choice.kind->tile
                     ? builder.getI64IntegerAttr(choice.kind->tile)
                     : nullptr);
  op.setCostAttr(builder.getI64IntegerAttr(roundCost(choice.cost)));
  return success();
}

static void warnOfPlainLoops(Operation *model) {
  // About 2 ms.
  constexpr double leastCost = 1e8, leastShare = 1.0 / 3;
  double total = 0, inLoops = 0;
  FusedOp worst;
  model->walk([&](FusedOp op) {
    auto cost = static_cast<double>(*op.getCost());
    total += cost;
    if (op.getKernel() != "loops")
      return;
    inLoops += cost;
    if (!worst || op.getCost() > worst.getCost())
      worst = op;
  });
  if (inLoops < std::max(leastCost, leastShare * total))
    return;
  Operation &slowest = worst->getRegion(0).front().front();
  emitWarning(worst.getLoc())
      << "about " << std::lround(100 * inLoops / total)
      << "% of the estimated time is in plain loops, most of all in this "
      << slowest.getName().stripDialect() << " of "
      << getElementTypeOrSelf(worst->getResult(0));
}

LogicalResult paddle::selectKernels(const StageContext &context) {
  if (context.model
          ->walk([&](FusedOp op) -> WalkResult {
            return selectKernel(op, context);
          })
          .wasInterrupted())
    return failure();
  if (context.tuned)
    warnOfPlainLoops(context.model);
  return success();
}

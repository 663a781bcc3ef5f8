// Decides where each tensor's elements lie, and where they must be copied.
//
// Only two things are written down: the `order` of a group's result, and each
// copy, as a group of its own. All other strides follow: inputs and the values
// of branches and loops are row-major, and a view derives its own.

#include "../Kernels/Catalog.h"
#include "../State.h"
#include "Stages.h"
#include "paddle-mlir/Dialect/Paddle/Fused.h"

using namespace mlir;
using namespace mlir::paddle;

namespace {
struct Placement {
  /// The value whose memory it is in.
  Value storage;
  Layout layout;
};

class LayoutAssigner : StageContext {
public:
  explicit LayoutAssigner(const StageContext &context)
      : StageContext(context), read(findReadValues(model, shapes)) {}

  void visit(Block &block);

private:
  Placement lookup(Value value);
  Value insertCopy(OpBuilder builder, Value value, Location loc,
                   ArrayRef<int64_t> order = {});
  void copyOperand(OpOperand &operand, ArrayRef<int64_t> order = {});
  void visitView(ViewOpInterface op);
  void visitGroup(FusedOp op);
  Order chooseOrder(const Group &group, const KernelKind &kind);
  bool growsInLoop(const Group &group);
  void passAsAddresses(MutableArrayRef<OpOperand> operands);
  void visitReturn(func::ReturnOp op);

  DenseSet<Value> read;
  DenseMap<Value, Placement> placements;
};
} // namespace

Placement LayoutAssigner::lookup(Value value) {
  value = lookOutOfFused(value);
  if (auto found = placements.find(value); found != placements.end())
    return found->second;
  Shape shape = shapes.getShape(value);
  std::optional<HostTensor> constant = HostTensor::get(value);
  return {value, constant && constant->isSplat()
                     ? Layout().broadcastTo(shape)
                     : Layout::dense(shape, getStateOrder(value))};
}

static void setOrder(FusedOp op, ArrayRef<int64_t> order) {
  auto rowMajor = llvm::to_vector(llvm::seq(getRank(op.getResult(0))));
  op.setOrderAttr(
      Builder(op).getI64ArrayAttr(order.empty() ? ArrayRef(rowMajor) : order));
}

Value LayoutAssigner::insertCopy(OpBuilder builder, Value value, Location loc,
                                 ArrayRef<int64_t> order) {
  auto assign = AssignOp::create(builder, loc, value.getType(), value);
  FusedOp copy = buildFused(builder, loc, {assign}, assign->getResults());
  assign.erase();
  (void)shapes.addAll(copy);
  copy.setKernel("copy");
  copy.setCostAttr(builder.getI64IntegerAttr(
      roundCost(*findKernelKind(copy)->estimateCost(Group(copy, *this)))));
  setOrder(copy, order);
  Value result = copy.getResult(0);
  placements[result] = {result, Layout::dense(shapes.getShape(value), order)};
  return result;
}

void LayoutAssigner::copyOperand(OpOperand &operand, ArrayRef<int64_t> order) {
  Operation *user = operand.getOwner();
  operand.set(
      insertCopy(OpBuilder(user), operand.get(), user->getLoc(), order));
}

/// A view costs nothing on the tuned route. The plain route keeps all
/// row-major.
void LayoutAssigner::visitView(ViewOpInterface op) {
  if (!op.getView(lookup(op->getOperand(0)).layout, shapes))
    copyOperand(op->getOpOperand(0));
  Placement view = lookup(op->getOperand(0));
  view.layout = *op.getView(view.layout, shapes);
  Value result = op->getResult(0);
  placements[result] = view;
  auto isCopy = [](Operation *user) {
    auto group = dyn_cast<FusedOp>(user);
    return group && group.getKernel() == "copy";
  };
  if (tuned || view.layout.isRowMajor() ||
      llvm::all_of(result.getUsers(), isCopy))
    return;
  Value copy = insertCopy(OpBuilder(op->getNextNode()), result, op.getLoc());
  result.replaceAllUsesExcept(copy, copy.getDefiningOp());
}

/// How many axes of a tensor are neither of size 1 nor broadcast.
static int64_t countRealAxes(const Layout &layout) {
  return llvm::count_if(llvm::seq(layout.getRank()), [&](int64_t axis) {
    return layout.sizes[axis] != 1 && layout.strides[axis] != 0;
  });
}

/// Such a concat can keep its first part in place, if it stays row-major.
bool LayoutAssigner::growsInLoop(const Group &group) {
  auto concat = group.getLoneAnchor<ConcatOp>();
  if (!concat || resolveAxis(concat, concat.getAxis()) != 0)
    return false;
  Placement head = lookup(concat.getInputs().front());
  auto carried = dyn_cast<BlockArgument>(head.storage);
  return carried && isa<WhileOp>(carried.getOwner()->getParentOp()) &&
         startsBuffer(head.layout);
}

/// A result keeps the order of its largest source, so that a channels-last
/// image stays so.
Order LayoutAssigner::chooseOrder(const Group &group, const KernelKind &kind) {
  auto layoutOf = [&](Value value) { return lookup(value).layout; };
  FusedOp op = group.op;
  if (Value state = findUpdatedState(op.getResult(0)))
    return getStateOrder(state);
  if (kind.getOnlyOrder)
    return kind.getOnlyOrder(group, layoutOf);
  if (!tuned)
    return {};
  if (op.getOrder())
    return *op.getOrder();
  if (!kind.getModels || growsInLoop(group) ||
      llvm::all_of(op->getUsers(), llvm::IsaPred<func::ReturnOp, YieldOp>))
    return {};
  SmallVector<Layout> models = kind.getModels(group, layoutOf);
  if (models.empty())
    return {};
  const Layout &largest = *std::ranges::max_element(models, {}, countRealAxes);
  bool broadcasts = llvm::any_of(llvm::seq(largest.getRank()), [&](int64_t i) {
    return largest.sizes[i] != 1 && largest.strides[i] == 0;
  });
  return broadcasts ? Order() : largest.getOrder();
}

/// Whether it reads whole rows that are not contiguous, each several times.
static bool gathersScatteredRows(GatherOp op, const Layout &table,
                                 const Group &group) {
  return table.getRank() == 2 && resolveAxis(op.getX(), op.getAxis()) == 0 &&
         !table.isContiguous(1) &&
         Dim::product(group.shape).estimate() >=
             2 * table.getCount().estimate();
}

void LayoutAssigner::visitGroup(FusedOp op) {
  Group group(op, *this);
  const KernelKind &kind = *findKernelKind(op);
  Value result = op.getResult(0);
  if (!kind.emit) {
    Placement view = lookup(getViewedSource(group));
    placements[result] = {view.storage, view.layout.broadcastTo(group.shape)};
    op.removeOrderAttr();
    return;
  }
  if (kind.readsChannelsTogether && kind.readsChannelsTogether(group)) {
    auto image = cast<BlockArgument>(getStored(group.anchor, 0));
    if (!lookup(image).layout.isContiguous(1))
      copyOperand(op->getOpOperand(image.getArgNumber()), channelsLast);
  }
  if (auto gather = tuned ? group.getLoneAnchor<GatherOp>() : nullptr;
      gather &&
      gathersScatteredRows(gather, lookup(gather.getX()).layout, group))
    copyOperand(
        op->getOpOperand(cast<BlockArgument>(gather.getX()).getArgNumber()));
  Order order = chooseOrder(group, kind);
  setOrder(op, order);
  placements[result] = {result, Layout::dense(group.shape, order)};
}

void LayoutAssigner::passAsAddresses(MutableArrayRef<OpOperand> operands) {
  for (OpOperand &operand : operands)
    if (!startsBuffer(lookup(operand.get()).layout))
      copyOperand(operand);
}

/// The caller gets a whole row-major buffer of its own for each output.
void LayoutAssigner::visitReturn(func::ReturnOp op) {
  DenseSet<Value> taken;
  for (OpOperand &output : op->getOpOperands()) {
    Value value = output.get();
    if (findUpdatedState(value)) {
      taken.insert(value);
      continue;
    }
    Operation *openSqueeze = isa<RankedTensorType>(value.getType())
                                 ? nullptr
                                 : value.getDefiningOp();
    if (openSqueeze && !value.hasOneUse()) {
      // Each output needs an operand of its own, for a buffer of its own.
      openSqueeze = OpBuilder(op).clone(*openSqueeze);
      output.set(openSqueeze->getResult(0));
    }
    OpOperand &operand = openSqueeze ? openSqueeze->getOpOperand(0) : output;
    auto [storage, layout] = lookup(operand.get());
    if (!storage.getDefiningOp<FusedOp>() || findUpdatedState(storage) ||
        !startsBuffer(layout) ||
        layout.getCount() != Dim::product(shapes.getShape(storage)) ||
        !taken.insert(storage).second)
      operand.set(insertCopy(OpBuilder(operand.getOwner()), operand.get(),
                             operand.get().getLoc()));
  }
}

void LayoutAssigner::visit(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (auto group = dyn_cast<FusedOp>(op)) {
      visitGroup(group);
    } else if (auto view = dyn_cast<ViewOpInterface>(op)) {
      Value result = op.getResult(0);
      if (read.contains(result) && isa<RankedTensorType>(result.getType()))
        visitView(view);
    } else if (auto outputs = dyn_cast<func::ReturnOp>(op)) {
      visitReturn(outputs);
    } else if (isa<YieldOp>(op)) {
      bool hasCondition = isa<WhileOp>(op.getParentOp());
      passAsAddresses(op.getOpOperands().drop_front(hasCondition ? 1 : 0));
    } else if (isa<IfOp, WhileOp>(op)) {
      passAsAddresses(op.getOpOperands().drop_front());
      for (Region &region : op.getRegions())
        visit(region.front());
    }
  }
}

LogicalResult paddle::assignLayouts(const StageContext &context) {
  LayoutAssigner(context).visit(context.model->getRegion(0).front());
  return success();
}

// Runs each group's generator, as the earlier stages have decided.

#include "../Kernels/Catalog.h"
#include "../RowBands.h"
#include "../State.h"
#include "Stages.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Paddle/Fused.h"
#include "paddle-mlir/Dialect/Paddle/Random.h"
#include "paddle-mlir/Dialect/Rt/Ops.h"

using namespace mlir;
using namespace mlir::paddle;

using Chains = DenseMap<Operation *, Chain>;

/// The concat that a group can write its result into, which saves the copy.
/// That result then has gaps, so only kernels may read it.
static ConcatOp findEnclosingConcat(const Group &group) {
  ConcatOp found;
  for (Operation *user : group.op->getUsers()) {
    auto reader = dyn_cast<FusedOp>(user);
    if (!isa<ShapeOp>(user) && (!reader || !findKernelKind(reader)->emit))
      return nullptr;
    if (reader && reader.getKernel() == "concat" && !found)
      found = cast<ConcatOp>(reader.getBody()->front());
  }
  FusedOp op = group.op,
          whole = found ? found->getParentOfType<FusedOp>() : nullptr;
  if (!group.tuned || !found || whole->getBlock() != op->getBlock() ||
      whole.getOrder() != op.getOrder() ||
      findUpdatedState(whole.getResult(0)) ||
      findUpdatedState(op.getResult(0)) ||
      isa_and_present<ConcatOp>(group.anchor))
    return nullptr;
  // The sizes must be known, and checked, before the first part is written.
  for (Value part : found.getInputs())
    if (llvm::any_of(group.shapes.getShape(part), std::mem_fn(&Dim::readsData)))
      return nullptr;
  return isa<func::FuncOp>(op->getParentOp()) ? found : nullptr;
}

/// Whether no other tensor shares the memory of `source`, and nothing reads it
/// after the epilogue of `group`.
static bool diesInEpilogue(Value source, const Group &group,
                           const Chains &chains) {
  auto isPlainKernel = [&](Operation *op) {
    auto fused = dyn_cast_if_present<FusedOp>(op);
    return fused && fused->getBlock() == group.op->getBlock() &&
           findKernelKind(fused)->emit && fused.getKernel() != "concat";
  };
  if (group.anchor)
    for (unsigned i = 0; i < group.anchor->getNumOperands(); ++i)
      if (lookOutOfFused(getStored(group.anchor, i)) == source)
        return false;
  // A chain runs where its last group stands.
  return isPlainKernel(source.getDefiningOp()) && !findUpdatedState(source) &&
         llvm::all_of(source.getUsers(), [&](Operation *user) {
           auto chain = chains.find(user);
           Operation *last =
               chain == chains.end() ? user : chain->second.back();
           return isa<ShapeOp>(user) ||
                  (isPlainKernel(user) && !group.op->isBeforeInBlock(last));
         });
}

/// A tensor whose memory the group's result can take over. One of integers
/// might still be read as a size.
static std::optional<TensorRef> findDyingSource(EntryFunction &entry,
                                                const Group &group,
                                                const Chains &chains) {
  FusedOp op = group.op;
  auto *worksInPlace = findKernelKind(op)->worksInPlace;
  Type type = getElementTypeOrSelf(op.getResult(0));
  if (!worksInPlace || !worksInPlace(group) || !isa<FloatType>(type) ||
      chains.contains(op) || findUpdatedState(op.getResult(0)))
    return std::nullopt;
  Layout wanted = Layout::dense(group.shape, *op.getOrder());
  for (Value source : group.sources) {
    TensorRef tensor = entry.lookup(source);
    if (tensor.elementType == type && tensor.layout.sizes == wanted.sizes &&
        tensor.layout.strides == wanted.strides &&
        isa_and_present<rt::AllocOp>(
            tensor.buffer->address ? tensor.buffer->address.getDefiningOp()
                                   : nullptr) &&
        diesInEpilogue(source, group, chains))
      return tensor;
  }
  return std::nullopt;
}

static TensorRef allocateResult(EntryFunction &entry, const Group &group,
                                const Chains &chains) {
  FusedOp op = group.op;
  Value result = op.getResult(0);
  if (entry.isBound(result))
    return entry.lookup(result);
  ConcatOp concat = findEnclosingConcat(group);
  if (!concat)
    return findDyingSource(entry, group, chains)
        .value_or(entry.allocate(getElementTypeOrSelf(result), group.shape,
                                 *op.getOrder()));
  Value joined = concat->getParentOp()->getResult(0);
  if (!entry.isBound(joined))
    entry.bind(joined,
               entry.allocate(getElementTypeOrSelf(result),
                              entry.shapes.getShape(concat), *op.getOrder()));
  TensorRef whole = entry.lookup(joined);
  int64_t axis = resolveAxis(concat, concat.getAxis());
  for (Value part : concat.getInputs()) {
    if (lookOutOfFused(part) == result)
      break;
    whole.layout.offset =
        whole.layout.offset +
        entry.shapes.getShape(part)[axis] * whole.layout.strides[axis];
  }
  whole.layout.sizes = group.shape;
  return whole;
}

static TensorRef emitGroup(EntryFunction &entry, const Group &group,
                           const Chains &chains) {
  FusedOp op = group.op;
  const KernelKind &kind = *findKernelKind(op);
  if (!kind.emit) {
    TensorRef source = entry.lookup(getViewedSource(group));
    return source.with(source.layout.broadcastTo(group.shape));
  }
  TensorRef output = allocateResult(entry, group, chains);
  if (auto chain = chains.find(op); chain != chains.end()) {
    emitChain(entry, chain->second, group, output);
    return output;
  }
  Epilogue epilogue{group.formula, {output}};
  for (Value source : group.sources)
    epilogue.read(entry.lookup(source), group.formulaShape);
  kind.emit(entry, group, epilogue);
  // An empty result has had no launch, but must be allocated in this block.
  entry.getAddress(output);
  return output;
}

/// The checks of `op`, and for a group those of its body.
static void emitChecks(EntryFunction &entry, Operation *op,
                       function_ref<bool(const ShapeCheck &)> isDue) {
  for (const ShapeCheck &check : entry.shapes.getChecks(op))
    if (isDue(check))
      entry.check(op, check);
  if (auto group = dyn_cast<FusedOp>(op))
    for (Operation &inner : *group.getBody())
      emitChecks(entry, &inner, isDue);
}

static void emitBlock(EntryFunction &entry, Block &block,
                      const StageContext &context, const DenseSet<Value> &read,
                      const Chains &chains) {
  auto emitNested = [&](Block &nested) {
    emitBlock(entry, nested, context, read, chains);
  };
  for (Operation &op : block) {
    emitChecks(entry, &op, [](const ShapeCheck &) { return true; });
    entry.setLoc(op.getLoc());
    if (auto fused = dyn_cast<FusedOp>(op)) {
      if (auto chain = chains.find(fused);
          chain != chains.end() && chain->second.back() != fused)
        continue;
      Group group(fused, context);
      TensorRef result = emitGroup(entry, group, chains);
      entry.bind(fused.getResult(0), result);
      // A size that is read from the result names the value in the body.
      entry.bind(group.getYielded(), result);
    } else if (auto view = dyn_cast<ViewOpInterface>(op)) {
      Value result = op.getResult(0);
      if (!read.contains(result) || !isa<RankedTensorType>(result.getType()))
        continue;
      TensorRef source = entry.lookup(op.getOperand(0));
      entry.bind(result,
                 source.with(*view.getView(source.layout, entry.shapes)));
    } else if (auto key = dyn_cast<RandomKeyOp>(op)) {
      entry.bind(key,
                 entry.drawKey(getElementTypeOrSelf(key), key.getSeedAttr()));
    } else if (isa<IfOp>(op)) {
      entry.addBranch(&op, emitNested);
    } else if (isa<WhileOp>(op)) {
      entry.addLoop(&op, emitNested);
    }
  }
}

static void emitOutput(EntryFunction &entry, func::FuncOp model,
                       OpOperand &output) {
  Value value = output.get();
  // The runtime drops the axes of a squeeze whose rank is open.
  SmallVector<int64_t> squeezed;
  if (!isa<RankedTensorType>(value.getType())) {
    auto squeeze = value.getDefiningOp<SqueezeOp>();
    value = squeeze.getX();
    squeezed = squeeze.getAxis();
  }
  runtime::Port port =
      makePort(getOutputName(model, output.getOperandNumber()), value);
  for (int64_t axis : squeezed)
    port.squeezedAxes.push_back(resolveAxis(value, axis));
  entry.setLoc(value.getLoc());
  entry.addOutput(entry.lookup(value), port);
}

LogicalResult paddle::generateKernels(const StageContext &context) {
  func::FuncOp model = context.model;
  auto module = model->getParentOfType<ModuleOp>();
  auto sources = llvm::to_vector(llvm::make_pointer_range(module.getOps()));
  EntryFunction entry(module, model, context.shapes, context.target,
                      context.tuned);
  // Wrong input sizes are reported before any kernel runs.
  for (Operation &op : model.front())
    emitChecks(entry, &op, [](const ShapeCheck &check) {
      return !check.violation.readsData() && !check.found.readsData() &&
             !check.expected.readsData();
    });
  emitBlock(entry, model.front(), context,
            findReadValues(model, context.shapes), findChains(context));
  for (OpOperand &output : model.front().getTerminator()->getOpOperands())
    emitOutput(entry, model, output);
  if (failed(entry.finish()))
    return failure();
  for (Operation *op : sources)
    op->erase();
  return success();
}

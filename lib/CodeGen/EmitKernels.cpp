// Gives each group of ops a layout and a kernel.

#include "Kernels/Kernels.h"
#include "Schedule.h"
#include "paddle-mlir/CodeGen/Passes.h"
#include "paddle-mlir/CodeGen/Support.h"
#include "paddle-mlir/Dialect/Model.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::paddle {
#define GEN_PASS_DEF_EMITKERNELS
#include "CodeGen/Passes.h.inc"
} // namespace mlir::paddle

using namespace mlir;
using namespace mlir::paddle;

/// The elementwise ops of a group as one formula, with its output still unset.
static Epilogue buildEpilogue(Program &program, const Group &group) {
  Value result = group.ops.back()->getResult(0);
  Shape shape = program.shapes.getShape(result);
  Epilogue epilogue =
      Epilogue::store({nullptr, getElementTypeOrSelf(result), {}});
  DenseMap<Value, Formula> formulas;
  auto read = [&](Value value) {
    Type type = getElementTypeOrSelf(value);
    if (std::optional<HostTensor> constant = HostTensor::get(value);
        constant && constant->isSplat())
      return Formula::literal((*constant)[0], type);
    if (auto found = formulas.find(value); found != formulas.end())
      return found->second;
    return formulas
        .try_emplace(value, epilogue.read(program.lookup(value), shape))
        .first->second;
  };
  for (Operation *op : group.ops) {
    epilogue.formula =
        op == group.anchor
            ? Formula::input(0, getElementTypeOrSelf(op->getResult(0)))
            : applyFormula(op, llvm::map_to_vector(op->getOperands(), read));
    formulas.try_emplace(op->getResult(0), epilogue.formula);
  }
  return epilogue;
}

/// A result keeps the order of its largest source, so that a channels-last
/// image stays so. An empty order is row-major.
static SmallVector<int64_t> chooseOrder(Program &program, Value result,
                                        ArrayRef<TensorRef> sources) {
  if (!program.tuned || sources.empty() ||
      llvm::all_of(result.getUsers(), llvm::IsaPred<func::ReturnOp, YieldOp>))
    return {};
  auto moves = [](const TensorRef &tensor) {
    return llvm::count_if(
        llvm::zip_equal(tensor.layout.sizes, tensor.layout.strides),
        [](auto axis) {
          return std::get<0>(axis) != 1 && std::get<1>(axis) != 0;
        });
  };
  const Layout &layout = llvm::max_element(sources, [&](auto &a, auto &b) {
                           return moves(a) < moves(b);
                         })->layout;
  bool broadcasts = llvm::any_of(llvm::seq(layout.getRank()), [&](int64_t i) {
    return layout.sizes[i] != 1 && layout.strides[i] == 0;
  });
  return broadcasts || layout.getRank() != getRank(result)
             ? SmallVector<int64_t>()
             : layout.getOrder();
}

static TensorRef allocateLike(Program &program, Value result,
                              ArrayRef<TensorRef> sources) {
  return program.allocate(getElementTypeOrSelf(result),
                          program.shapes.getShape(result),
                          chooseOrder(program, result, sources));
}

/// A view costs nothing on the tuned route. The plain route keeps all
/// row-major.
static TensorRef emitView(Program &program, ViewOpInterface op) {
  TensorRef source = program.lookup(op->getOperand(0));
  if (!op.getView(source.layout, program.shapes))
    source = emitDenseCopy(program, source);
  TensorRef view = source.with(*op.getView(source.layout, program.shapes));
  return program.tuned || view.layout.isRowMajor()
             ? view
             : emitDenseCopy(program, view);
}

static TensorRef emitConcat(Program &program, ConcatOp op) {
  auto parts = llvm::map_to_vector(
      op.getInputs(), [&](Value input) { return program.lookup(input); });
  int64_t axis = resolveAxis(op, op.getAxis());
  // A list that grows in a loop is not copied on every turn.
  std::optional<TensorRef> grown =
      axis == 0 ? program.extend(parts.front(), program.shapes.getShape(op))
                : std::nullopt;
  TensorRef result = grown ? *grown : allocateLike(program, op, parts);
  Dim start = grown ? parts.front().layout.sizes[0] : 0;
  for (const TensorRef &part : llvm::drop_begin(parts, grown.has_value())) {
    emitCopy(
        program, part,
        result.with(result.layout.slice(axis, start, part.layout.sizes[axis])));
    start = start + part.layout.sizes[axis];
  }
  return result;
}

/// Nearest-neighbour scaling by a power of two is exact in f32, so it repeats
/// each pixel: a copy from a broadcast view.
static bool emitRepeat(Program &program, NearestInterpOp op,
                       const TensorRef &result) {
  TensorRef source = program.lookup(op.getX());
  Layout from = source.layout, to = result.layout;
  if (op.getCoordinateMode() != "asymmetric" || op.getRounding() != "floor")
    return false;
  for (int64_t axis : {3, 2}) {
    auto factor = std::llround(to.sizes[axis].estimate() /
                               std::max(1.0, from.sizes[axis].estimate()));
    if (!llvm::isPowerOf2_64(factor) ||
        from.sizes[axis] * factor != to.sizes[axis] ||
        (op.getScale() &&
         (*op.getScale())[axis - 2] != static_cast<float>(factor)))
      return false;
    from = from.insertAxis(axis + 1, factor);
    to = to.insertAxis(axis + 1, factor);
    to.strides[axis + 1] = to.strides[axis];
    to = to.slice(axis, 0, from.sizes[axis], factor);
  }
  emitCopy(program, source.with(from), result.with(to));
  return true;
}

static TensorRef emitGroup(Program &program, const Group &group) {
  Operation *op = group.anchor;
  Value result = group.ops.back()->getResult(0);
  program.source = (op ? op : group.ops.back())->getLoc();
  if (!op) {
    Epilogue epilogue = buildEpilogue(program, group);
    ArrayRef<TensorRef> sources = ArrayRef(epilogue.tensors).drop_front();
    if (epilogue.formula->kind == Formula::Input)
      return sources.front();
    epilogue.output() = allocateLike(program, result, sources);
    emitMap(program, epilogue);
    return epilogue.output();
  }
  if (program.tuned && takesEpilogue(op, program.shapes))
    return isa<MatmulOp>(op)
               ? emitMatmul(program, cast<MatmulOp>(op),
                            buildEpilogue(program, group))
               : emitWindowOp(program, op, buildEpilogue(program, group));
  if (auto view = dyn_cast<ViewOpInterface>(op))
    return emitView(program, view);
  if (auto concat = dyn_cast<ConcatOp>(op))
    return emitConcat(program, concat);
  if (auto pad = dyn_cast<PadOp>(op))
    return emitPad(program, program.lookup(pad.getX()),
                   llvm::to_vector_of<Dim>(pad.getPaddings()), pad.getValue());
  if (isa<SoftmaxOp, LayerNormOp, RmsNormOp>(op))
    return emitRowNorm(program, op);
  if (auto reduce = dyn_cast<ReduceOpInterface>(op);
      reduce && program.tuned && getElementTypeOrSelf(result).isF32())
    return emitReduce(program, reduce);

  SmallVector<TensorRef> images;
  if (isa<NearestInterpOp, BilinearInterpOp, Pool2dOp>(op))
    images.push_back(program.lookup(op->getOperand(0)));
  TensorRef output = allocateLike(program, result, images);
  if (!program.tuned || !isa<NearestInterpOp>(op) ||
      !emitRepeat(program, cast<NearestInterpOp>(op), output))
    emitLinalg(program, op, output);
  return output;
}

static void emitBlock(Program &program, Block &block,
                      const DenseMap<Operation *, Group> &groups) {
  auto emitNested = [&](Block &nested) { emitBlock(program, nested, groups); };
  for (Operation &op : block) {
    for (const ShapeCheck &check : program.shapes.getChecks(&op))
      program.check(&op, check);
    program.source = op.getLoc();
    if (auto group = groups.find(&op); group != groups.end())
      program.bind(op.getResult(0), emitGroup(program, group->second));
    else if (isa<IfOp>(op))
      program.addBranch(&op, emitNested);
    else if (isa<WhileOp>(op))
      program.addLoop(&op, emitNested);
  }
}

static void emitOutput(Program &program, func::FuncOp model, OpOperand &operand,
                       SqueezeOp openSqueeze) {
  runtime::Port port =
      makePort(getOutputName(model, operand.getOperandNumber()), operand.get());
  if (openSqueeze)
    for (int64_t axis : openSqueeze.getAxis())
      port.squeezedAxes.push_back(resolveAxis(operand.get(), axis));
  program.source = operand.get().getLoc();
  TensorRef tensor = program.lookup(operand.get());
  program.addOutput(
      Program::canBeOutput(tensor) ? tensor : emitDenseCopy(program, tensor),
      port);
}

/// Refuses what the earlier passes should have dealt with.
static LogicalResult checkModel(func::FuncOp model, bool tuned) {
  SmallVector<Obstacle> obstacles = findObstacles(model);
  for (const Obstacle &obstacle : obstacles)
    emitError(obstacle.loc)
        << obstacle.reason
        << (obstacle.count > 1 ? " (" + std::to_string(obstacle.count) + " ops)"
                               : "");
  if (!obstacles.empty())
    return failure();
  SmallVector<Operation *> ops;
  model.walk([&](ShapeOpInterface op) { ops.push_back(op); });
  for (Operation &op : llvm::make_pointee_range(ops)) {
    bool hasBias =
        isa<Conv2dOp, Conv2dTransposeOp, Conv3dOp, Conv3dTransposeOp>(op) &&
        op.getNumOperands() == 3;
    if (hasBias ||
        isa<BatchNormOp, GroupNormOp, InstanceNormOp, LinearOp, AttentionOp,
            RnnOp>(op) ||
        (isa<SoftmaxOp, LayerNormOp, RmsNormOp>(op) &&
         (!tuned || !normalizesRows(&op))))
      return emitError(op.getLoc())
             << op.getName().stripDialect()
             << " has no kernel: run --paddle-decompose first";
    Value result = op.getResult(0);
    if (!isa<RankedTensorType>(result.getType()) &&
        (!isa<SqueezeOp>(op) ||
         !llvm::all_of(result.getUsers(), llvm::IsaPred<func::ReturnOp>)))
      return emitError(
          op.getLoc(),
          "a tensor of unknown rank cannot be compiled: give the input shapes");
  }
  return success();
}

static LogicalResult emitProgram(ModuleOp module, func::FuncOp model,
                                 const Target &target, bool tuned) {
  Block &body = model.front();
  ShapeAnalysis shapes;
  if (failed(checkModel(model, tuned)) || failed(shapes.addAll(model)))
    return failure();
  // The runtime drops the axes of a squeeze whose rank is open.
  SmallVector<SqueezeOp> openSqueezes;
  for (OpOperand &output : body.getTerminator()->getOpOperands())
    if (SqueezeOp squeeze = openSqueezes.emplace_back(
            isa<RankedTensorType>(output.get().getType())
                ? nullptr
                : output.get().getDefiningOp<SqueezeOp>()))
      output.set(squeeze.getX());

  DenseMap<Operation *, Group> groups = schedule(body, shapes, /*fuse=*/tuned);
  Program program(module, model, shapes, target, tuned);
  for (Operation &op : body)
    for (const ShapeCheck &check : shapes.getChecks(&op))
      if (!check.violation.readsData() && !check.found.readsData() &&
          !check.expected.readsData())
        program.check(&op, check);
  emitBlock(program, body, groups);
  for (auto [output, squeeze] :
       llvm::zip_equal(body.getTerminator()->getOpOperands(), openSqueezes))
    emitOutput(program, model, output, squeeze);
  return program.finish();
}

namespace {
struct EmitKernelsPass : paddle::impl::EmitKernelsBase<EmitKernelsPass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    llvm::Expected<Target> target = Target::get(cpu);
    if (!target) {
      emitError(UnknownLoc::get(&getContext()),
                llvm::toString(target.takeError()));
      return signalPassFailure();
    }
    target->winograd = winograd;
    auto sources = llvm::to_vector(llvm::make_pointer_range(module.getOps()));
    FailureOr<func::FuncOp> model = getModelFunction(module);
    if (failed(model) || failed(emitProgram(module, *model, *target, tuned)))
      return signalPassFailure();
    for (Operation *op : sources)
      op->erase();
  }
};
} // namespace

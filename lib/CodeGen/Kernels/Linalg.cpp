// Kernels of plain loops, which see their tensors as memrefs. On the tuned
// route threads share their lines, and LLVM vectorizes what it can
// (Object.cpp).

#include "../Kernel.h"
#include "../State.h"
#include "Kernels.h"
#include "paddle-mlir/Conversion/FormulaToArith.h"
#include "paddle-mlir/Conversion/PaddleToLinalg.h"
#include "paddle-mlir/Dialect/Paddle/Fold.h"

#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"

using namespace mlir;
using namespace mlir::paddle;

static Value asMemRef(Kernel &k, const LLVMTypeConverter &converter,
                      const TensorRef &tensor) {
  const Layout &layout = tensor.layout;
  auto sizes = llvm::map_to_vector(layout.sizes,
                                   [](Dim size) { return size.getStatic(); });
  auto strides = llvm::map_to_vector(layout.strides, [](Dim stride) {
    return stride == 0 ? ShapedType::kDynamic : stride.getStatic();
  });
  auto type =
      MemRefType::get(sizes, getSignlessType(tensor.elementType),
                      StridedLayoutAttr::get(k.b.getContext(), 0, strides));

  Value address = k.address(tensor).pointer;
  Values fields = {address, address, k.get(0)};
  for (Dim field : llvm::concat<const Dim>(layout.sizes, layout.strides))
    fields.push_back(k.get(k.size(field)));
  Value descriptor =
      MemRefDescriptor::pack(k.b, k.b.getLoc(), converter, type, fields);
  return UnrealizedConversionCastOp::create(k.b, type, descriptor).getResult(0);
}

/// `tensors` is the output and then the inputs. `lower` may add to the site.
static void emitKernel(EntryFunction &entry, StringRef kind,
                       ArrayRef<TensorRef> tensors, StringRef fault, Dim work,
                       function_ref<void(Kernel &, LinalgSite)> lower) {
  Kernel k(entry, kind);
  LLVMTypeConverter converter(entry.getContext());
  auto memrefs = llvm::map_to_vector(tensors, [&](const TensorRef &tensor) {
    return asMemRef(k, converter, tensor);
  });
  lower(k, {k.b, ValueRange(memrefs).drop_front(), memrefs.front(),
            tensors.front().layout.getOrder(),
            [&](Dim size) { return k.get(k.size(size)); },
            [&](Value condition) { k.reportFault(condition); }});
  k.launch(work, fault);
}

constexpr StringLiteral divisionFault = "an integer is divided by zero";

/// If only one slice reads an argsort, from the start of its axis: how far.
static std::optional<Dim> findWanted(Operation *op, ShapeAnalysis &shapes) {
  auto sort = dyn_cast<ArgSortOp>(op);
  Operation *group = op->getParentOp();
  SmallVector<Operation *> readers = llvm::filter_to_vector(
      group->getUsers(), [](Operation *user) { return !isa<ShapeOp>(user); });
  if (!sort || readers.size() != 1 || !isa<SliceOp>(readers[0]))
    return std::nullopt;
  int64_t axis = resolveAxis(sort, sort.getAxis());
  Shape shape = shapes.getShape(sort);
  Layout probe = {shape, Shape(shape.size(), 0), 0};
  probe.strides[axis] = 1;
  std::optional<Layout> part =
      cast<ViewOpInterface>(readers[0]).getView(probe, shapes);
  if (!part || part->offset != 0 || part->strides[axis] != 1)
    return std::nullopt;
  // A count that is read from a tensor must be known before the sort.
  for (Value bound : readers[0]->getOperands().drop_front())
    if (Operation *source = bound.getDefiningOp();
        part->sizes[axis].readsData() && source &&
        source->getBlock() == group->getBlock() &&
        !source->isBeforeInBlock(group))
      return std::nullopt;
  return part->sizes[axis];
}

/// Notes what each update of `state` overwrites, so that a failed run can be
/// undone. An entry is two i64: the element's offset, and its bytes.
static std::function<void(ValueRange)>
keepJournal(Kernel &k, const TensorRef &state, const TensorRef &journal) {
  Address elements = k.address(state), next = k.allocateTable(1);
  Type i64 = k.b.getI64Type(),
       bits = k.b.getIntegerType(8 * getByteWidth(state.elementType));
  k.storeAddress(k.address(journal), next);
  return [=, &k](ValueRange indices) {
    Index offset = k.offset(
        state.layout,
        llvm::map_to_vector(indices, [&](Value i) { return Index(k, i); }));
    Address entry = k.loadAddress(next, i64);
    LLVM::StoreOp::create(k.b, k.get(offset), entry.pointer);
    LLVM::StoreOp::create(
        k.b,
        LLVM::LoadOp::create(k.b, bits, k.advance(elements, offset).pointer),
        k.advance(entry, 1).pointer);
    k.storeAddress(k.advance(entry, 2), next);
  };
}

/// How many elements a scatter or a set_value writes.
static Dim countUpdates(Operation *op, const Layout &result,
                        ShapeAnalysis &shapes) {
  if (auto set = dyn_cast<SetValueOp>(op))
    return set.getRange(result, shapes).getCount();
  return Dim::product(shapes.getShape(op->getOperand(2)));
}

void paddle::emitLinalg(EntryFunction &entry, Operation *op,
                        const TensorRef &output) {
  SmallVector<TensorRef, 3> tensors = {output};
  for (Value operand : getDataOperands(op))
    tensors.push_back(entry.lookup(operand));
  Dim work = output.layout.getCount();
  bool isPrefilled =
      (entry.tuned || findUpdatedState(op->getParentOp()->getResult(0))) &&
      isa<PutAlongAxisOp, ScatterNdOp, SetValueOp>(op);
  std::optional<TensorRef> journal;
  if (isPrefilled) {
    work = countUpdates(op, output.layout, entry.shapes);
    if (findUpdatedState(op->getParentOp()->getResult(0))) {
      entry.extend(tensors[1], output);
      journal = entry.addJournal(output, work);
    } else {
      emitCopy(entry, tensors[1], output);
    }
    if (auto set = dyn_cast<SetValueOp>(op); set && !journal) {
      Layout range = set.getRange(output.layout, entry.shapes);
      return emitCopy(
          entry, tensors[2].with(tensors[2].layout.broadcastTo(range.sizes)),
          output.with(range));
    }
  } else if (entry.tuned && tensors.size() > 1 &&
             !op->hasTrait<TakesIndices>()) {
    // Enough to tell whether threads are worth it.
    work = work * (1 + std::llround(std::min(
                           1e6, 4 * tensors[1].layout.getCount().estimate() /
                                    std::max(1.0, work.estimate()))));
  }
  StringRef name = op->getName().stripDialect();
  std::string fault = op->hasTrait<TakesIndices>()
                          ? (name + " has an index that is out of range").str()
                          : divisionFault.str();
  emitKernel(
      entry, ("linalg_" + name).str(), tensors, fault, work,
      [&](Kernel &k, LinalgSite site) {
        auto share = [&](int64_t axis, function_ref<void(ValueRange)> body) {
          Layout lines = output.layout.slice(axis, 0, 1).pick(site.order);
          k.forEachTask(lines.sizes, [&](const Indices &task) {
            Values first(task.size());
            for (auto [which, index] : llvm::zip_equal(site.order, task))
              first[which] = k.get(index);
            body(first);
          });
        };
        std::function<void(ValueRange)> note;
        if (journal)
          site.beforeUpdate = note = keepJournal(k, output, *journal);
        if (entry.tuned && hasIndependentLines(op)) {
          site.shareLines = share;
          site.wanted = findWanted(op, entry.shapes);
        }
        site.isPrefilled = isPrefilled;
        lowerToLinalg(op, entry.shapes, site);
      });
}

void paddle::emitLinalgMap(EntryFunction &entry, const Epilogue &epilogue) {
  emitKernel(entry, "linalg_map", epilogue.tensors, divisionFault,
             epilogue.output().layout.getCount(),
             [&](Kernel &, const LinalgSite &site) {
               lowerFormulaToLinalg(epilogue.formula, site);
             });
}

#include "Program.h"
#include "Description.h"
#include "paddle-mlir/Dialect/Model.h"
#include "paddle-mlir/Format/Dtype.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/Threading.h"

#include <cstring>

using namespace mlir;
using namespace mlir::paddle;

constexpr int64_t weightAlignment = 64;

runtime::Port paddle::makePort(std::string name, Value value) {
  auto type = cast<RankedTensorType>(value.getType());
  runtime::Port port{std::move(name), getDtypeName(type.getElementType()),
                     type.getShape()};
  std::ranges::replace(port.shape, ShapedType::kDynamic, runtime::dynamicSize);
  return port;
}

/// The address of element `index` of an array of `type`.
static Value advance(ImplicitLocOpBuilder &b, Value address, Type type,
                     LLVM::GEPArg index) {
  return LLVM::GEPOp::create(b, address.getType(), type, address,
                             ArrayRef(index));
}

Program::Program(ModuleOp module, func::FuncOp model, ShapeAnalysis &shapes,
                 Target target, bool tuned)
    : shapes(shapes), target(std::move(target)), tuned(tuned),
      source(model.getLoc()), module(module),
      builder(ImplicitLocOpBuilder::atBlockEnd(
          UnknownLoc::get(module.getContext()), module.getBody())) {
  Type pointer = LLVM::LLVMPointerType::get(getContext()),
       i64 = builder.getI64Type();
  entry = func::FuncOp::create(
      builder, entryName,
      builder.getFunctionType({pointer, pointer, pointer}, {}));
  builder.setInsertionPointToEnd(entry.addEntryBlock());
  scratch = LLVM::AllocaOp::create(
      builder, pointer, i64, arith::ConstantIntOp::create(builder, 1, 64));

  for (BlockArgument input : model.getArguments()) {
    auto field = [&](unsigned i) -> Value {
      auto position = static_cast<int32_t>(2 * input.getArgNumber() + i);
      return LLVM::LoadOp::create(
          builder, pointer,
          advance(builder, entry.getArgument(2), pointer, position));
    };
    Shape shape = shapes.getShape(input);
    Buffer &buffer = buffers.emplace_back();
    buffer.address = field(0);
    bind(input, {&buffer, getElementTypeOrSelf(input), Layout::dense(shape)});
    runtime::Port &port = description.inputs.emplace_back(
        makePort(getInputName(model, input.getArgNumber()), input));
    for (auto [axis, size] : llvm::enumerate(shape)) {
      StringAttr name = size.isConstant() ? nullptr : getDimName(input, axis);
      port.dimNames.push_back(name ? name.str() : "");
      if (!size.isConstant())
        atoms[size.getTerms()[0].factors[0]] = LLVM::LoadOp::create(
            builder, i64,
            advance(builder, field(1), i64, static_cast<int32_t>(axis)));
    }
  }
}

TensorRef Program::lookup(Value value) {
  if (auto found = tensors.find(value); found != tensors.end())
    return found->second;
  bind(value, addConstant(*HostTensor::get(value)));
  return lookup(value);
}

TensorRef Program::addConstant(const HostTensor &data) {
  Buffer &buffer = buffers.emplace_back();
  buffer.factors = {std::ssize(data.getBytes())};
  buffer.constant = data;
  buffer.fill = [data](char *destination) {
    llvm::copy(data.getBytes(), destination);
  };
  auto shape = llvm::to_vector_of<Dim, 4>(data.getType().getShape());
  return {&buffer, data.getType().getElementType(),
          data.isSplat() ? Layout().broadcastTo(shape) : Layout::dense(shape)};
}

TensorRef Program::allocate(Type elementType, ArrayRef<Dim> shape,
                            ArrayRef<int64_t> order) {
  Buffer &buffer = buffers.emplace_back(Buffer{Shape(shape)});
  buffer.factors.push_back(getByteWidth(elementType));
  return {&buffer, elementType, Layout::dense(shape, order)};
}

TensorRef Program::addWeights(int64_t count,
                              std::function<void(float *)> fill) {
  TensorRef tensor = allocate(builder.getF32Type(), {count});
  tensor.buffer->fill = [fill = std::move(fill)](char *destination) {
    fill(reinterpret_cast<float *>(destination));
  };
  return tensor;
}

Value Program::constant(int64_t value) { return emit(Dim(value)); }

Value Program::emit(Dim dim) {
  if (Value known = sizes.lookup(dim.getKey()))
    return known;
  Value sum = dim.isConstant()
                  ? arith::ConstantIntOp::create(builder, dim.getOffset(), 64)
                  : constant(dim.getOffset());
  for (const Dim::Term &term : dim.getTerms()) {
    Value product = constant(term.coefficient);
    for (const DimAtom *factor : term.factors) {
      if (!atoms.contains(factor)) {
        Value value = emit(*factor);
        atoms[factor] = value;
      }
      product = builder.createOrFold<arith::MulIOp>(atoms[factor], product);
    }
    sum = builder.createOrFold<arith::AddIOp>(product, sum);
  }
  return sizes[dim.getKey()] = sum;
}

Value Program::emit(const DimAtom &atom) {
  auto operands = llvm::map_to_vector(
      atom.operands, [&](Dim operand) { return emit(operand); });
  auto ifEqual = [&](Value a, int64_t b, Value then, Value otherwise) {
    return builder.createOrFold<arith::SelectOp>(
        builder.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::eq, a,
                                            constant(b)),
        then, otherwise);
  };
  switch (atom.kind) {
  case DimAtom::Min:
    return arith::MinSIOp::create(builder, operands[0], operands[1]);
  case DimAtom::IfZero:
    return ifEqual(operands[0], 0, operands[1], operands[2]);
  case DimAtom::Broadcast:
    return ifEqual(operands[0], 1, operands[1], operands[0]);
  case DimAtom::FloorDiv: {
    // The processor traps on a divisor of 0, and may on -1.
    Value divisor = ifEqual(operands[1], 0, constant(1),
                            ifEqual(operands[1], -1, constant(1), operands[1]));
    Value quotient = arith::FloorDivSIOp::create(builder, operands[0], divisor);
    Value product =
        builder.createOrFold<arith::MulIOp>(operands[0], operands[1]);
    return ifEqual(operands[1], 0, product,
                   ifEqual(operands[1], -1, product, quotient));
  }
  case DimAtom::Scale: {
    Value size =
        arith::SIToFPOp::create(builder, builder.getF32Type(), operands[0]);
    Value factor = arith::ConstantOp::create(
        builder, builder.getF32FloatAttr(atom.factor));
    return arith::FPToSIOp::create(
        builder, builder.getI64Type(),
        arith::MulFOp::create(builder, size, factor));
  }
  case DimAtom::Element: {
    TensorRef tensor = lookup(atom.source);
    for (int64_t axis = tensor.layout.getRank() - 1, rest = atom.index;
         axis >= 0; --axis) {
      int64_t size = tensor.layout.sizes[axis].getOffset();
      tensor.layout = tensor.layout.slice(axis, rest % size, 1);
      rest /= size;
    }
    return load(tensor);
  }
  case DimAtom::Size:
    break;
  }
  llvm_unreachable("a size that follows from nothing comes with its tensor");
}

Value Program::load(const TensorRef &tensor) {
  func::CallOp read = call(
      "load", {getAddress(tensor), constant(getByteWidth(tensor.elementType))},
      builder.getI64Type());
  tensor.buffer->lastUse = read;
  return read.getResult(0);
}

Value Program::pass(ArrayRef<Value> values) {
  scratchSize = std::max(scratchSize, values.size());
  for (auto [i, value] : llvm::enumerate(values))
    LLVM::StoreOp::create(builder, value,
                          advance(builder, scratch, builder.getI64Type(),
                                  static_cast<int32_t>(i)));
  return scratch;
}

func::CallOp Program::call(StringRef name, ArrayRef<Value> arguments,
                           TypeRange results) {
  SmallVector<Value> operands = {entry.getArgument(0)};
  llvm::append_range(operands, arguments);
  func::FuncOp &callee = callees[name];
  if (!callee) {
    OpBuilder front(entry);
    callee = func::FuncOp::create(
        front, builder.getLoc(), ("paddle_mlir_" + name).str(),
        builder.getFunctionType(ValueRange(operands).getTypes(), results));
    callee.setPrivate();
  }
  return func::CallOp::create(builder, callee, operands);
}

Value Program::getAddress(const TensorRef &tensor) {
  Buffer &buffer = *tensor.buffer;
  if (!buffer.address && buffer.fill) {
    // Where every region can see it.
    ImplicitLocOpBuilder top(builder.getLoc(), getContext());
    top.setInsertionPointAfterValue(scratch);
    buffer.address =
        advance(top, entry.getArgument(1), builder.getI8Type(),
                Value(arith::ConstantIntOp::create(top, weightBytes, 64)));
    weights.emplace_back(&buffer, weightBytes);
    weightBytes += llvm::alignTo(Dim::product(buffer.factors).getOffset(),
                                 weightAlignment);
  } else if (!buffer.address) {
    auto factors = llvm::map_to_vector(
        buffer.factors, [&](Dim factor) { return emit(factor); });
    buffer.allocation = call(
        "allocate", {pass(factors), constant(std::ssize(factors)), constant(0)},
        scratch.getType());
    buffer.address = buffer.allocation.getResult(0);
  }
  Dim bytes = tensor.layout.offset * getByteWidth(tensor.elementType);
  return bytes == 0 ? buffer.address
                    : advance(builder, buffer.address, builder.getI8Type(),
                              emit(bytes));
}

int64_t Program::addMessage(Location loc, const Twine &text) {
  std::string place = describe(loc);
  description.messages.push_back(
      (place + (place.empty() ? "" : ": ") + text).str());
  return std::ssize(description.messages) - 1;
}

void Program::check(Operation *op, const ShapeCheck &check) {
  if (!checked.insert(check.violation.getKey()).second)
    return;
  int64_t message = addMessage(op->getLoc(), "with these inputs, " +
                                                 op->getName().stripDialect() +
                                                 " " + check.message);
  call("check", {emit(check.violation), constant(message), emit(check.found),
                 emit(check.expected)});
}

/// An earlier kernel with the same code, or else `kernel` under a name of its
/// own.
func::FuncOp Program::share(func::FuncOp kernel) {
  llvm::hash_code hash = llvm::hash_value(kernel.getName());
  kernel.getBody().walk([&](Operation *op) {
    hash = llvm::hash_combine(hash, op->getName(), op->hashProperties());
  });
  SmallVector<func::FuncOp> &candidates =
      kernelsByHash[static_cast<uint64_t>(hash) >> 1];
  for (func::FuncOp earlier : candidates) {
    if (OperationEquivalence::isRegionEquivalentTo(
            &earlier.getBody(), &kernel.getBody(),
            OperationEquivalence::IgnoreLocations)) {
      kernel.erase();
      return earlier;
    }
  }
  kernel.setName((kernel.getName() + "_" + Twine(kernelCount++)).str());
  module.push_back(kernel);
  return candidates.emplace_back(kernel);
}

void Program::launch(func::FuncOp kernel, ArrayRef<KernelArgument> arguments,
                     Dim tasks, Dim work, StringRef fault) {
  StringRef tensor = getTensorName(source);
  description.steps.push_back(
      (kernel.getName() + " " +
       (tensor.empty() ? describe(source) : tensor.str()))
          .str());
  kernel = share(kernel);
  auto values =
      llvm::map_to_vector(arguments, [&](const KernelArgument &argument) {
        const auto *size = std::get_if<Dim>(&argument);
        return size ? emit(*size) : getAddress(std::get<TensorRef>(argument));
      });
  Value function = func::ConstantOp::create(builder, kernel.getFunctionType(),
                                            kernel.getName());
  func::CallOp launch =
      call("launch", {constant(std::ssize(description.steps) - 1), function,
                      pass(values), emit(tasks), emit(work),
                      constant(fault.empty() ? 0 : addMessage(source, fault))});
  for (const KernelArgument &argument : arguments)
    if (const auto *used = std::get_if<TensorRef>(&argument))
      used->buffer->lastUse = launch;
}

bool Program::canBeOutput(const TensorRef &tensor) {
  const Buffer &buffer = *tensor.buffer;
  return buffer.allocation && !buffer.isOutput && tensor.layout.offset == 0 &&
         tensor.layout.isRowMajor() &&
         tensor.layout.getCount() ==
             Dim::product(ArrayRef(buffer.factors).drop_back());
}

void Program::addOutput(const TensorRef &tensor, runtime::Port port) {
  Value address = getAddress(tensor);
  func::CallOp allocation = tensor.buffer->allocation;
  OpBuilder before(allocation);
  allocation->getOpOperands().back().set(
      arith::ConstantIntOp::create(before, builder.getLoc(), 1, 64));
  tensor.buffer->isOutput = true;
  auto shape = llvm::map_to_vector(tensor.layout.sizes,
                                   [&](Dim size) { return emit(size); });
  call("add_output", {address, pass(shape), constant(std::ssize(shape))});
  description.outputs.push_back(std::move(port));
}

LogicalResult Program::finish() {
  func::ReturnOp::create(builder);
  for (Buffer &buffer : buffers) {
    if ((!buffer.allocation && !buffer.isShared) || buffer.isOutput)
      continue;
    builder.setInsertionPointAfterValue(buffer.address);
    if (buffer.lastUse)
      builder.setInsertionPointAfter(
          builder.getBlock()->findAncestorOpInBlock(*buffer.lastUse));
    call("release", {buffer.address});
  }
  scratch.getDefiningOp()
      ->getOperand(0)
      .getDefiningOp<arith::ConstantOp>()
      .setValueAttr(
          builder.getI64IntegerAttr(static_cast<int64_t>(scratchSize)));
  setDescription(module, description);

  std::shared_ptr<void> memory = runtime::allocateAligned(weightBytes);
  if (!memory)
    return emitError(module.getLoc(),
                     "there is not enough memory for the weights");
  auto *bytes = static_cast<char *>(memory.get());
  std::memset(bytes, 0, weightBytes);
  parallelForEach(getContext(), weights, [&](const auto &placed) {
    placed.first->fill(bytes + placed.second);
  });
  AsmResourceBlob blob(
      ArrayRef(bytes, weightBytes), weightAlignment,
      [memory](void *, size_t, size_t) {}, /*dataIsMutable=*/false);
  module->setAttr(weightsAttrName,
                  DenseResourceElementsAttr::get(
                      RankedTensorType::get({weightBytes}, builder.getI8Type()),
                      "packed_weights", std::move(blob)));
  return success();
}

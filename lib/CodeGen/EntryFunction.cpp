#include "EntryFunction.h"
#include "Description.h"
#include "State.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Paddle/Fused.h"
#include "paddle-mlir/Dialect/Rt/Ops.h"
#include "paddle-mlir/Format/Dtype.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace mlir::paddle;

runtime::Port paddle::makePort(std::string name, Value value) {
  auto type = cast<RankedTensorType>(value.getType());
  runtime::Port port{std::move(name), getDtypeName(type.getElementType()),
                     type.getShape()};
  std::ranges::replace(port.shape, ShapedType::kDynamic, runtime::dynamicSize);
  return port;
}

EntryFunction::EntryFunction(ModuleOp module, func::FuncOp model,
                             ShapeAnalysis &shapes, const Target &target,
                             bool tuned)
    : shapes(shapes), target(target), tuned(tuned), module(module),
      builder(
          ImplicitLocOpBuilder::atBlockEnd(model.getLoc(), module.getBody())),
      function(func::FuncOp::create(builder, entryName,
                                    builder.getFunctionType({}, {}))),
      sizes(builder, [this](const DimAtom &atom) { return loadElement(atom); }),
      kernels(module) {
  builder.setInsertionPointToEnd(function.addEntryBlock());
  for (BlockArgument input : model.getArguments()) {
    unsigned position = input.getArgNumber();
    setLoc(input.getLoc());
    bindAddress(input, rt::InputOp::create(builder, position),
                getStateOrder(input));
    if (std::optional<runtime::State> state = findState(input))
      description.states.push_back(*state);
    runtime::Port &port = description.inputs.emplace_back(
        makePort(getInputName(model, position), input));
    for (auto [axis, size] : llvm::enumerate(shapes.getShape(input))) {
      StringAttr name = size.isConstant() ? nullptr : getDimName(input, axis);
      port.dimNames.push_back(name ? name.str() : "");
      if (!size.isConstant())
        sizes.bind(size.getTerms()[0].factors[0],
                   rt::InputSizeOp::create(builder, position,
                                           static_cast<uint32_t>(axis)));
    }
  }
}

void EntryFunction::bindAddress(Value value, Value address,
                                ArrayRef<int64_t> order) {
  TensorRef tensor =
      allocate(getElementTypeOrSelf(value), shapes.getShape(value), order);
  tensor.buffer->address = address;
  bind(value, tensor);
}

TensorRef EntryFunction::lookup(Value value) {
  value = lookOutOfFused(value);
  if (!tensors.contains(value))
    bind(value, addConstant(*HostTensor::get(value)));
  return tensors.at(value);
}

TensorRef EntryFunction::allocate(Type elementType, ArrayRef<Dim> shape,
                                  ArrayRef<int64_t> order) {
  return {&buffers.emplace_back(Buffer{Shape(shape), elementType}), elementType,
          Layout::dense(shape, order)};
}

TensorRef EntryFunction::addConstant(const HostTensor &data) {
  auto shape = llvm::to_vector_of<Dim, 4>(data.getType().getShape());
  TensorRef tensor = allocate(data.getType().getElementType(),
                              data.isSplat() ? Shape() : shape);
  tensor.buffer->constant = data;
  tensor.buffer->fill = [data](char *destination) {
    llvm::copy(data.getBytes(), destination);
  };
  return data.isSplat() ? tensor.with(Layout().broadcastTo(shape)) : tensor;
}

TensorRef EntryFunction::addWeights(Type elementType, int64_t count,
                                    std::function<void(char *)> fill) {
  TensorRef tensor = allocate(elementType, {count});
  tensor.buffer->fill = std::move(fill);
  return tensor;
}

TensorRef EntryFunction::deriveOnce(const TensorRef &constant,
                                    StringRef purpose,
                                    ArrayRef<int64_t> settings,
                                    function_ref<TensorRef()> derive) {
  const Layout &layout = constant.layout;
  std::vector<int64_t> numbers = settings;
  numbers.insert(numbers.end(), {layout.offset.getOffset(),
                                 getByteWidth(constant.elementType)});
  for (auto [size, stride] : llvm::zip_equal(layout.sizes, layout.strides))
    numbers.insert(numbers.end(),
                   {size.getOffset(), size == 1 ? 0 : stride.getOffset()});
  std::tuple key(
      static_cast<const void *>(constant.buffer->constant->getAddress(0)),
      purpose, numbers);
  auto found = derived.find(key);
  return found != derived.end() ? found->second
                                : derived.emplace(key, derive()).first->second;
}

SmallVector<Value> EntryFunction::emitSizes(ArrayRef<Dim> shape) {
  return llvm::map_to_vector(shape, [&](Dim size) { return sizes.emit(size); });
}

Value EntryFunction::getAddress(const TensorRef &tensor) {
  Buffer &buffer = *tensor.buffer;
  if (!buffer.address && buffer.fill) {
    // Where every region can see it.
    auto top = ImplicitLocOpBuilder::atBlockBegin(getLoc(), &function.front());
    auto shape = llvm::map_to_vector(buffer.sizes,
                                     [](Dim size) { return size.getOffset(); });
    buffer.address =
        rt::WeightsOp::create(top, weights.place(buffer),
                              RankedTensorType::get(shape, buffer.elementType));
  } else if (!buffer.address) {
    buffer.address = rt::AllocOp::create(builder, emitSizes(buffer.sizes),
                                         buffer.elementType);
  }
  Dim bytes = tensor.layout.offset * getByteWidth(tensor.elementType);
  if (bytes == 0)
    return buffer.address;
  return LLVM::GEPOp::create(builder, buffer.address.getType(),
                             builder.getI8Type(), buffer.address,
                             sizes.emit(bytes));
}

Value EntryFunction::load(const TensorRef &tensor) {
  return rt::LoadOp::create(builder, getAddress(tensor), tensor.elementType);
}

Value EntryFunction::loadElement(const DimAtom &atom) {
  assert(atom.kind == DimAtom::Element && "a size comes with its tensor");
  TensorRef tensor = lookup(atom.source);
  for (int64_t axis = tensor.layout.getRank() - 1, rest = atom.index; axis >= 0;
       --axis) {
    int64_t size = tensor.layout.sizes[axis].getOffset();
    tensor.layout = tensor.layout.slice(axis, rest % size, 1);
    rest /= size;
  }
  return load(tensor);
}

TensorRef EntryFunction::drawKey(Type type, IntegerAttr seed) {
  TensorRef key = allocate(type, {});
  rt::DrawOp::create(builder, getAddress(key), seed);
  return key;
}

void EntryFunction::check(Operation *op, const ShapeCheck &check) {
  if (!checked.insert(check.violation.getKey()).second)
    return;
  setLoc(op->getLoc());
  SmallVector<Value> values =
      emitSizes({check.violation, check.found, check.expected});
  rt::CheckOp::create(builder, values[0], values[1], values[2],
                      ("with these inputs, " + op->getName().stripDialect() +
                       " " + check.message)
                          .str());
}

void EntryFunction::launch(func::FuncOp kernel,
                           ArrayRef<KernelArgument> arguments, Dim tasks,
                           Dim work, StringRef fault) {
  auto values =
      llvm::map_to_vector(arguments, [&](const KernelArgument &argument) {
        const auto *size = std::get_if<Dim>(&argument);
        return size ? sizes.emit(*size)
                    : getAddress(std::get<TensorRef>(argument));
      });
  SmallVector<Value> amounts = emitSizes({tasks, work});
  rt::LaunchOp::create(builder, kernels.add(kernel).getName(), amounts[0],
                       amounts[1], values,
                       fault.empty() ? nullptr : builder.getStringAttr(fault));
}

void EntryFunction::addOutput(const TensorRef &tensor, runtime::Port port) {
  Value address = getAddress(tensor);
  rt::OutputOp::create(builder, address, emitSizes(tensor.layout.sizes));
  description.outputs.push_back(std::move(port));
}

LogicalResult EntryFunction::finish() {
  func::ReturnOp::create(builder, function.getLoc());
  setDescription(module, description);
  return weights.attachTo(module);
}

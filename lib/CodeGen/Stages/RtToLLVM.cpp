// The runtime's ABI:
//
//   void paddle_mlir_main(Context *, const char *weights, const Input *inputs)
//   int32_t kernel(const int64_t *arguments, int64_t begin, int64_t end)
//
// An input is two pointers, to its data and to its sizes. Each rt op becomes a
// call of the `paddle_mlir_*` function that lib/Runtime defines for it. Lists
// are passed in one scratch array on the entry function's stack.

#include "../Description.h"
#include "../KernelSet.h"
#include "Stages.h"
#include "paddle-mlir/Dialect/HostTensor.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Rt/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace mlir::paddle;

/// The address of element `index` of an array of `type`.
static Value advance(ImplicitLocOpBuilder &b, Value address, Type type,
                     LLVM::GEPArg index) {
  return LLVM::GEPOp::create(b, address.getType(), type, address,
                             ArrayRef(index));
}

/// Element `index` of an array of pointers and i64s.
static Value loadField(ImplicitLocOpBuilder &b, Value array, size_t index,
                       Type type) {
  return LLVM::LoadOp::create(
      b, type, advance(b, array, b.getI64Type(), static_cast<int32_t>(index)));
}

static void updateType(func::FuncOp function) {
  function.setType(FunctionType::get(function.getContext(),
                                     function.front().getArgumentTypes(),
                                     function.getResultTypes()));
}

static void convertKernel(func::FuncOp kernel) {
  Block &body = kernel.front();
  auto b = ImplicitLocOpBuilder::atBlockBegin(kernel.getLoc(), &body);
  Value array =
      body.insertArgument(0U, b.getType<LLVM::LLVMPointerType>(), b.getLoc());
  constexpr unsigned fixed = 3;
  for (auto [i, argument] :
       llvm::enumerate(body.getArguments().drop_front(fixed)))
    argument.replaceAllUsesWith(loadField(b, array, i, argument.getType()));
  body.eraseArguments(fixed, body.getNumArguments() - fixed);
  updateType(kernel);
}

namespace {
class EntryConverter {
public:
  EntryConverter(ModuleOp module, func::FuncOp entry);
  void run();

private:
  /// What replaces the op's result, if it has one.
  Value convert(Operation *op);
  Value convertLaunch(rt::LaunchOp op);
  Value constant(int64_t value);
  /// Stores the values side by side, until the next call.
  Value pass(ValueRange values);
  /// The factors whose product is a buffer's size in bytes.
  Value passFactors(ValueRange sizes, Type element);
  Value call(StringRef name, ArrayRef<Value> arguments, Type result = {});
  Value addMessage(const Twine &text);

  ModuleOp module;
  func::FuncOp entry;
  ImplicitLocOpBuilder b;
  Type pointer;
  Value context, weights, inputs;
  std::map<int64_t, Value> constants;
  LLVM::AllocaOp scratch;
  int64_t scratchSize = 1;
  runtime::Description description;
  SymbolTable symbols;
  DenseSet<Operation *> convertedKernels;
};
} // namespace

EntryConverter::EntryConverter(ModuleOp module, func::FuncOp entry)
    : module(module), entry(entry),
      b(ImplicitLocOpBuilder::atBlockBegin(entry.getLoc(), &entry.front())),
      pointer(b.getType<LLVM::LLVMPointerType>()),
      context(entry.front().addArgument(pointer, b.getLoc())),
      weights(entry.front().addArgument(pointer, b.getLoc())),
      inputs(entry.front().addArgument(pointer, b.getLoc())),
      scratch(LLVM::AllocaOp::create(b, pointer, b.getI64Type(), constant(1))),
      description(getDescription(module)), symbols(module) {}

Value EntryConverter::constant(int64_t value) {
  Value &known = constants[value];
  if (!known) {
    auto top =
        ImplicitLocOpBuilder::atBlockBegin(entry.getLoc(), &entry.front());
    known = arith::ConstantIntOp::create(top, value, 64);
  }
  return known;
}

Value EntryConverter::pass(ValueRange values) {
  scratchSize = std::max<int64_t>(scratchSize, std::ssize(values));
  for (auto [i, value] : llvm::enumerate(values))
    LLVM::StoreOp::create(
        b, value, advance(b, scratch, b.getI64Type(), static_cast<int32_t>(i)));
  return scratch;
}

Value EntryConverter::passFactors(ValueRange sizes, Type element) {
  SmallVector<Value> factors = sizes;
  factors.push_back(constant(getByteWidth(element)));
  return pass(factors);
}

Value EntryConverter::call(StringRef name, ArrayRef<Value> arguments,
                           Type result) {
  SmallVector<Value> operands = {context};
  llvm::append_range(operands, arguments);
  std::string symbol = ("paddle_mlir_" + name).str();
  auto callee = symbols.lookup<func::FuncOp>(symbol);
  if (!callee) {
    callee = func::FuncOp::create(
        entry.getLoc(), symbol,
        b.getFunctionType(ValueRange(operands).getTypes(),
                          result ? TypeRange(result) : TypeRange()));
    callee.setPrivate();
    symbols.insert(callee, entry->getIterator());
  }
  auto op = func::CallOp::create(b, callee, operands);
  return result ? op.getResult(0) : Value();
}

/// The number of a new message about the current location.
Value EntryConverter::addMessage(const Twine &text) {
  std::string place = describe(b.getLoc());
  description.messages.push_back(
      (place + (place.empty() ? "" : ": ") + text).str());
  return constant(std::ssize(description.messages) - 1);
}

Value EntryConverter::convertLaunch(rt::LaunchOp op) {
  auto kernel = symbols.lookup<func::FuncOp>(op.getKernel());
  if (convertedKernels.insert(kernel).second)
    convertKernel(kernel);
  StringRef tensor = getTensorName(op.getLoc());
  description.steps.push_back(
      (KernelSet::getKind(op.getKernel()) + " " +
       (tensor.empty() ? describe(op.getLoc()) : tensor.str()))
          .str());
  return call(
      "launch",
      {constant(std::ssize(description.steps) - 1),
       func::ConstantOp::create(b, kernel.getFunctionType(), kernel.getName()),
       pass(op.getInputs()), op.getTasks(), op.getWork(),
       op.getFault() ? addMessage(*op.getFault()) : constant(0)});
}

Value EntryConverter::convert(Operation *op) {
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case([&](rt::InputOp op) {
        return loadField(b, inputs, size_t{2} * op.getPosition(), pointer);
      })
      .Case([&](rt::InputSizeOp op) {
        Value sizes =
            loadField(b, inputs, size_t{2} * op.getPosition() + 1, pointer);
        return loadField(b, sizes, op.getAxis(), b.getI64Type());
      })
      .Case([&](rt::WeightsOp op) {
        return advance(b, weights, b.getI8Type(),
                       constant(static_cast<int64_t>(op.getOffset())));
      })
      .Case([&](rt::AllocOp op) {
        return call("allocate",
                    {passFactors(op.getSizes(), op.getElement()),
                     constant(std::ssize(op.getSizes()) + 1),
                     constant(op.getOutput() ? 1 : 0)},
                    pointer);
      })
      .Case([&](rt::ExtendOp op) {
        return call("extend",
                    {op.getHead(), op.getBytes(),
                     passFactors(op.getSizes(), op.getElement()),
                     constant(std::ssize(op.getSizes()) + 1)},
                    pointer);
      })
      .Case([&](rt::JournalOp op) {
        return call("journal",
                    {op.getState(), constant(getByteWidth(op.getElement())),
                     op.getCount()},
                    pointer);
      })
      .Case([&](rt::RetainOp op) {
        call("retain", {op.getBuffer()});
        return op.getBuffer();
      })
      .Case([&](rt::ReleaseOp op) { return call("release", {op.getBuffer()}); })
      .Case([&](rt::LoadOp op) {
        return call("load",
                    {op.getAddress(), constant(getByteWidth(op.getElement()))},
                    b.getI64Type());
      })
      .Case([&](rt::DrawOp op) {
        return call("draw",
                    {op.getAddress(), constant(op.getSeed() ? 1 : 0),
                     constant(static_cast<int64_t>(op.getSeed().value_or(0)))});
      })
      .Case([&](rt::CheckOp op) {
        return call("check", {op.getViolation(), addMessage(op.getMessage()),
                              op.getFound(), op.getExpected()});
      })
      .Case([&](rt::LaunchOp op) { return convertLaunch(op); })
      .Case([&](rt::OutputOp op) {
        return call("add_output", {op.getBuffer(), pass(op.getSizes()),
                                   constant(std::ssize(op.getSizes()))});
      });
}

void EntryConverter::run() {
  entry.walk([&](Operation *op) {
    if (!isa_and_present<rt::RtDialect>(op->getDialect()))
      return;
    b.setInsertionPoint(op);
    b.setLoc(op->getLoc());
    if (Value result = convert(op))
      op->getResult(0).replaceAllUsesWith(result);
    op->erase();
  });
  scratch.getArraySizeMutable().set(constant(scratchSize));
  updateType(entry);
  setDescription(module, description);
}

LogicalResult paddle::convertRtToLLVM(ModuleOp module) {
  if (!holdsOpsOf(module, rt::RtDialect::getDialectNamespace()) &&
      !hasDescription(module))
    return success();
  auto entry = module.lookupSymbol<func::FuncOp>(entryName);
  if (!entry || entry.isExternal() || !hasDescription(module))
    return emitError(module.getLoc())
           << "rt ops need the function @" << entryName
           << " and the module's attributes that --paddle-generate-kernels "
              "gives";
  // One with arguments has been converted before.
  if (entry.getNumArguments() == 0) {
    planMemory(module);
    EntryConverter(module, entry).run();
  }
  return success();
}

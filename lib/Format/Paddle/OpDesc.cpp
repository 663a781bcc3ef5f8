#include "paddle-mlir/Format/Paddle/OpDesc.h"

using namespace mlir;
using namespace mlir::paddle;

using Slots = google::protobuf::RepeatedPtrField<proto::OpDesc::Var>;
using Names = std::vector<std::string>;

static const std::string &getName(const proto::OpDesc::Var &slot) {
  return slot.parameter();
}
static const std::string &getName(const proto::OpDesc::Attr &attr) {
  return attr.name();
}

template <typename Entries>
static auto findNamed(Entries &entries, StringRef name) {
  return llvm::find_if(
      entries, [&](const auto &entry) { return getName(entry) == name; });
}

/// The elements of a repeated field, each passed through `convert`.
template <typename Field, typename Convert = std::identity>
static auto toVector(const Field &field, Convert convert = {}) {
  std::vector<std::decay_t<decltype(convert(*field.begin()))>> result;
  result.reserve(field.size());
  for (const auto &element : field)
    result.push_back(convert(element));
  return result;
}

template <typename Entries>
static Names getNames(const Entries &entries) {
  return toVector(entries, [](const auto &entry) { return getName(entry); });
}

static llvm::Expected<Names> getSlot(const Slots &slots, StringRef name,
                                     const Twine &missing) {
  auto slot = findNamed(slots, name);
  if (slot == slots.end())
    return llvm::createStringError(missing + " '" + name + "'");
  return toVector(slot->arguments());
}

static void setSlot(Slots &slots, StringRef name,
                    ArrayRef<std::string> arguments) {
  auto found = findNamed(slots, name);
  proto::OpDesc::Var *slot = found == slots.end() ? slots.Add() : &*found;
  slot->set_parameter(name.str());
  slot->mutable_arguments()->Assign(arguments.begin(), arguments.end());
}

Names OpDesc::getInputNames() const { return getNames(message->inputs()); }
Names OpDesc::getOutputNames() const { return getNames(message->outputs()); }
Names OpDesc::getAttrNames() const { return getNames(message->attrs()); }

bool OpDesc::hasInput(StringRef slot) const {
  return findNamed(message->inputs(), slot) != message->inputs().end();
}
bool OpDesc::hasOutput(StringRef slot) const {
  return findNamed(message->outputs(), slot) != message->outputs().end();
}
bool OpDesc::hasAttr(StringRef name) const {
  return findNamed(message->attrs(), name) != message->attrs().end();
}

llvm::Expected<Names> OpDesc::getInput(StringRef slot) const {
  return getSlot(message->inputs(), slot, getType() + " has no input slot");
}

llvm::Expected<Names> OpDesc::getOutput(StringRef slot) const {
  return getSlot(message->outputs(), slot, getType() + " has no output slot");
}

void OpDesc::setInput(StringRef slot, ArrayRef<std::string> arguments) {
  setSlot(*message->mutable_inputs(), slot, arguments);
}

void OpDesc::setOutput(StringRef slot, ArrayRef<std::string> arguments) {
  setSlot(*message->mutable_outputs(), slot, arguments);
}

llvm::Expected<proto::AttrType> OpDesc::getAttrType(StringRef name) const {
  auto attr = findNamed(message->attrs(), name);
  if (attr == message->attrs().end())
    return llvm::createStringError(getType() + " has no attribute '" + name +
                                   "'");
  return attr->type();
}

static OpDesc::Scalar readScalar(const proto::Scalar &scalar) {
  switch (scalar.type()) {
  case proto::Scalar::BOOLEAN:
    return scalar.b();
  case proto::Scalar::LONG:
    return scalar.i();
  case proto::Scalar::FLOAT64:
    return scalar.r();
  case proto::Scalar::COMPLEX128:
    return std::complex(scalar.c().r(), scalar.c().i());
  }
  llvm_unreachable("protobuf admits only declared enum values");
}

static void writeScalar(proto::Scalar *scalar, const OpDesc::Scalar &value) {
  scalar->set_type(static_cast<proto::Scalar::Type>(value.index() + 1));
  std::visit(llvm::makeVisitor([&](bool b) { scalar->set_b(b); },
                               [&](int64_t i) { scalar->set_i(i); },
                               [&](double r) { scalar->set_r(r); },
                               [&](std::complex<double> c) {
                                 scalar->mutable_c()->set_r(c.real());
                                 scalar->mutable_c()->set_i(c.imag());
                               }),
             value);
}

static OpDesc::Attr readAttr(const proto::OpDesc::Attr &attr) {
  switch (attr.type()) {
  case proto::INT:
    return attr.i();
  case proto::FLOAT:
    return attr.f();
  case proto::STRING:
    return attr.s();
  case proto::INTS:
    return toVector(attr.ints());
  case proto::FLOATS:
    return toVector(attr.floats());
  case proto::STRINGS:
    return toVector(attr.strings());
  case proto::BOOLEAN:
    return attr.b();
  case proto::BOOLEANS:
    return toVector(attr.bools());
  case proto::BLOCK:
    return OpDesc::Block{attr.block_idx()};
  case proto::LONG:
    return attr.l();
  case proto::BLOCKS:
    return toVector(attr.blocks_idx(),
                    [](int32_t index) { return OpDesc::Block{index}; });
  case proto::LONGS:
    return toVector(attr.longs());
  case proto::FLOAT64S:
    return toVector(attr.float64s());
  case proto::VAR:
    return OpDesc::Variable{attr.var_name()};
  case proto::VARS:
    return toVector(attr.vars_name(), [](const std::string &name) {
      return OpDesc::Variable{name};
    });
  case proto::FLOAT64:
    return attr.float64();
  case proto::SCALAR:
    return readScalar(attr.scalar());
  case proto::SCALARS:
    return toVector(attr.scalars(), readScalar);
  }
  llvm_unreachable("protobuf admits only declared enum values");
}

llvm::Expected<OpDesc::Attr> OpDesc::getAttr(StringRef name) const {
  if (llvm::Error error = getAttrType(name).takeError())
    return error;
  return readAttr(*findNamed(message->attrs(), name));
}

void OpDesc::setAttr(StringRef name, const Attr &value) {
  proto::OpDesc::Attr attr;
  attr.set_name(name.str());
  attr.set_type(static_cast<proto::AttrType>(value.index()));
  auto assign = [](auto *field, const auto &values) {
    field->Assign(values.begin(), values.end());
  };
  std::visit(
      llvm::makeVisitor(
          [&](int32_t v) { attr.set_i(v); }, [&](int64_t v) { attr.set_l(v); },
          [&](float v) { attr.set_f(v); },
          [&](double v) { attr.set_float64(v); },
          [&](bool v) { attr.set_b(v); },
          [&](const std::string &v) { attr.set_s(v); },
          [&](Block v) { attr.set_block_idx(v.index); },
          [&](const Variable &v) { attr.set_var_name(v.name); },
          [&](const Scalar &v) { writeScalar(attr.mutable_scalar(), v); },
          [&](const std::vector<int32_t> &v) {
            assign(attr.mutable_ints(), v);
          },
          [&](const std::vector<int64_t> &v) {
            assign(attr.mutable_longs(), v);
          },
          [&](const std::vector<float> &v) {
            assign(attr.mutable_floats(), v);
          },
          [&](const std::vector<double> &v) {
            assign(attr.mutable_float64s(), v);
          },
          [&](const std::vector<bool> &v) { assign(attr.mutable_bools(), v); },
          [&](const Names &v) { assign(attr.mutable_strings(), v); },
          [&](const std::vector<Block> &v) {
            for (Block block : v)
              attr.add_blocks_idx(block.index);
          },
          [&](const std::vector<Variable> &v) {
            for (const Variable &variable : v)
              attr.add_vars_name(variable.name);
          },
          [&](const std::vector<Scalar> &v) {
            for (const Scalar &scalar : v)
              writeScalar(attr.add_scalars(), scalar);
          }),
      value);
  auto &attrs = *message->mutable_attrs();
  auto found = findNamed(attrs, name);
  (found == attrs.end() ? *attrs.Add() : *found) = std::move(attr);
}

void OpDesc::removeAttr(StringRef name) {
  auto &attrs = *message->mutable_attrs();
  if (auto found = findNamed(attrs, name); found != attrs.end())
    attrs.erase(found);
}

llvm::Error OpDesc::makeTypeError(StringRef name, size_t found,
                                  size_t expected) const {
  auto spell = [](size_t type) {
    return proto::AttrType_Name(static_cast<proto::AttrType>(type));
  };
  return llvm::createStringError(getType() + " has attribute '" + name +
                                 "' of type " + spell(found) + ", not " +
                                 spell(expected));
}

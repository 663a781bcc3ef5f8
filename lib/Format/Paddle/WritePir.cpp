// Prints a PIR program as JSON.

#include "PirOps.h"
#include "Program.h"
#include "Writers.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace mlir::paddle;
namespace json = llvm::json;
using json::Array;
using json::Object;
using Kind = PirOp::Attribute::Kind;
using Ids = SmallVector<int64_t>;

namespace {
/// The tensors of one operand or result, which is absent if there are none.
struct Group {
  SmallVector<Value> values;
  bool isList = false;
};

class PirWriter {
public:
  PirWriter(MLIRContext *context, int64_t version)
      : b(context), version(version) {}

  std::string write(func::FuncOp function, const WeightTable &weights);

private:
  Object define(Value value);
  /// Adds an op of one new result, and returns the result's id.
  int64_t add(StringRef name, const std::vector<json::Value> &attributes,
              const Ids &operands, json::Value type);
  void append(StringRef name, json::Value attributes, const Ids &operands,
              Array results);
  void appendWithGroups(StringRef name, json::Value attributes,
                        const Ids &operands, ArrayRef<Group> results);
  int64_t use(const Group &group);
  int64_t addConstant(const OpDesc::Attr &value);
  json::Value convert(const OpDesc::Attr &value, Kind kind);
  void writeNative(OpaqueOp op, proto::OpDesc &desc);
  void writeForeign(OpaqueOp op, const OpSource &source);
  int64_t hideConstant(Value condition);
  void writeControlFlow(Operation *op);
  void writeOps(Block &block);
  void print(const json::Value &op);

  Builder b;
  int64_t version, lastId = 0, lastArgument = 0, regions = 1;
  DenseMap<Value, int64_t> ids;
  /// The current block so far. As JSON values, each op would take 40 KB.
  std::string ops;
};
} // namespace

static json::Value tagged(StringRef tag, json::Value data) {
  return Object{{"#", tag.str()}, {"D", std::move(data)}};
}

static json::Value named(StringRef name, json::Value attribute) {
  return Object{{"N", name.str()}, {"AT", std::move(attribute)}};
}

static json::Value real(StringRef tag, double value) {
  if (std::isfinite(value))
    return tagged(tag, value);
  return Object{{"#", tag.str()},
                {"VD", std::isnan(value) ? "NaN"
                       : value > 0       ? "INF"
                                         : "-INF"}};
}

static json::Value anyPlace() {
  return named("place", tagged("1.a_place", Array{0, 0, ""}));
}
static json::Value hostPlace() {
  return named("place", tagged("1.a_place", Array{1, 0, ""}));
}

static json::Value dtypeOf(Type type) {
  return named("dtype",
               tagged("1.a_dtype", getPirDtypeName(getPaddleDataType(type))));
}

static Array listSizes(Type type) {
  Array sizes;
  for (int64_t size : cast<ShapedType>(type).getShape())
    sizes.push_back(std::max<int64_t>(size, -1));
  return sizes;
}

static json::Value describe(Type type) {
  Object element{
      {"#", getPirTypeTag(getPaddleDataType(getElementTypeOrSelf(type)))}};
  return tagged("0.t_dtensor",
                Array{std::move(element), listSizes(type), "NCHW", Array(), 0});
}

static json::Value describeList(ValueRange values) {
  Array types;
  for (Type type : values.getTypes())
    types.push_back(describe(type));
  return tagged("0.t_vec", std::move(types));
}

Object PirWriter::define(Value value) {
  return Object{{"%", ids[value] = ++lastId},
                {"TT", describe(value.getType())}};
}

void PirWriter::print(const json::Value &op) {
  llvm::raw_string_ostream stream(ops);
  stream << (ops.empty() ? "" : ",") << op;
}

void PirWriter::append(StringRef name, json::Value attributes,
                       const Ids &operands, Array results) {
  Array inputs;
  for (int64_t id : operands)
    inputs.push_back(Object{{"%", id}});
  print(Object{{"#", name.str()},
               {"A", std::move(attributes)},
               {"I", std::move(inputs)},
               {"O", std::move(results)},
               {"OA", Array()}});
}

int64_t PirWriter::add(StringRef name,
                       const std::vector<json::Value> &attributes,
                       const Ids &operands, json::Value type) {
  Array results;
  results.push_back(Object{{"%", ++lastId}, {"TT", std::move(type)}});
  append(name, attributes, operands, std::move(results));
  return lastId;
}

int64_t PirWriter::use(const Group &group) {
  Ids members = llvm::map_to_vector(
      group.values, [&](Value value) { return ids.lookup(value); });
  if (members.empty() || (members.size() == 1 && !group.isList))
    return members.empty() ? 0 : members.front();
  return add("0.combine", {}, members, describeList(group.values));
}

void PirWriter::appendWithGroups(StringRef name, json::Value attributes,
                                 const Ids &operands, ArrayRef<Group> groups) {
  Array results;
  Ids resultIds;
  for (const Group &group : groups) {
    if (group.isList)
      results.push_back(
          Object{{"%", ++lastId}, {"TT", describeList(group.values)}});
    else if (group.values.empty())
      results.push_back(Object{{"%", ++lastId}, {"TT", Object{{"#", "NULL"}}}});
    else
      results.push_back(define(group.values.front()));
    resultIds.push_back(lastId);
  }
  append(name, std::move(attributes), operands, std::move(results));
  for (auto [group, id] : llvm::zip_equal(groups, resultIds)) {
    if (!group.isList || group.values.empty())
      continue;
    Array members;
    for (Value value : group.values)
      members.push_back(define(value));
    append("0.split", Array(), {id}, std::move(members));
  }
}

template <typename T>
static json::Value convertValue(const T &value, Kind kind) {
  if constexpr (std::is_same_v<T, bool>) {
    return tagged("0.a_bool", value);
  } else if constexpr (std::is_same_v<T, std::string>) {
    return tagged("0.a_str", value);
  } else if constexpr (std::is_integral_v<T>) {
    if (kind == Kind::DataType)
      return tagged("1.a_dtype", getPirDtypeName(value));
    return tagged(sizeof(T) == 8 || kind == Kind::Long ? "0.a_i64" : "0.a_i32",
                  value);
  } else if constexpr (std::is_floating_point_v<T>) {
    return real(sizeof(T) == 8 || kind == Kind::Double ? "0.a_f64" : "0.a_f32",
                value);
  } else if constexpr (std::is_same_v<T, OpDesc::Scalar>) {
    return std::visit(
        [&](const auto &held) { return convertValue(held, kind); }, value);
  } else if constexpr (requires { value.capacity(); }) {
    Array items;
    for (const typename T::value_type &item : value) {
      json::Value converted = convertValue(item, kind);
      items.push_back(kind == Kind::IntArray ? (*converted.getAsObject())["D"]
                                             : converted);
    }
    return tagged(kind == Kind::IntArray ? "1.a_intarray" : "0.a_array",
                  std::move(items));
  } else {
    llvm_unreachable("no spelling has blocks, variables or complex numbers");
  }
}

json::Value PirWriter::convert(const OpDesc::Attr &value, Kind kind) {
  if (kind == Kind::LongSinceVersion2)
    kind = version >= 2 ? Kind::Long : Kind::AsGiven;
  if (kind == Kind::DoubleSinceVersion4)
    kind = version >= 4 ? Kind::Double : Kind::AsGiven;
  return std::visit([&](const auto &held) { return convertValue(held, kind); },
                    value);
}

/// What is an attribute of a ProgramDesc and an operand in PIR.
int64_t PirWriter::addConstant(const OpDesc::Attr &value) {
  json::Value converted = convert(value, Kind::Long);
  const json::Value &data = (*converted.getAsObject())["D"];
  if (const Array *items = data.getAsArray())
    return add(
        "1.full_int_array",
        {named("value", converted), dtypeOf(b.getI64Type()), hostPlace()}, {},
        describe(RankedTensorType::get({std::ssize(*items)}, b.getI64Type())));
  Type type = std::holds_alternative<float>(value) ? Type(b.getF32Type())
                                                   : b.getI64Type();
  return add("1.full",
             {named("shape", tagged("1.a_intarray", Array{1})),
              named("value", real("0.a_f64", data.getAsNumber().value_or(0))),
              dtypeOf(type), hostPlace()},
             {}, describe(RankedTensorType::get({1}, type)));
}

void PirWriter::writeNative(OpaqueOp op, proto::OpDesc &message) {
  OpDesc desc(message);
  const PirOp &target = *llvm::find_if(getPirOps(), [&](const PirOp &other) {
    return other.legacyType == desc.getType();
  });
  auto collect = [](const auto &slots, ValueRange values,
                    const PirOp::Port &port) {
    for (const proto::OpDesc::Var &slot : slots) {
      if (slot.parameter() == port.slot)
        return Group{values.take_front(slot.arguments_size()), port.isList};
      values = values.drop_front(slot.arguments_size());
    }
    return Group();
  };

  Ids operands;
  for (const PirOp::Port &port : target.operands) {
    Group group = collect(message.inputs(), op.getOperands(), port);
    if (auto value = llvm::expectedToOptional(desc.getAttr(port.attribute));
        value && group.values.empty())
      operands.push_back(addConstant(*value));
    else if (!port.slot.empty())
      operands.push_back(use(group));
    desc.removeAttr(port.attribute);
  }
  if (target.name == "rnn") // Its last operand is the state of its dropout.
    operands.push_back(addConstant(0));

  Array attributes;
  for (const std::string &name : desc.getAttrNames()) {
    PirOp::Attribute attribute = {name, name};
    for (const PirOp::Attribute &special : target.attributes)
      if (special.legacyName == name)
        attribute = special;
    if (attribute.kind != Kind::Dropped)
      attributes.push_back(
          named(attribute.name,
                convert(llvm::cantFail(desc.getAttr(name)), attribute.kind)));
  }
  if (llvm::any_of(target.attributes, [](const PirOp::Attribute &special) {
        return special.kind == Kind::Place;
      }))
    attributes.push_back(anyPlace());

  SmallVector<Group> results;
  for (const PirOp::Port &port : target.results)
    if (port.slot != "XShape")
      results.push_back(collect(message.outputs(), op.getResults(), port));
  appendWithGroups(("1." + target.name).str(), std::move(attributes), operands,
                   results);
}

void PirWriter::writeForeign(OpaqueOp op, const OpSource &source) {
  auto regroup = [](ValueRange values, ArrayRef<int64_t> sizes) {
    SmallVector<Group> groups;
    for (int64_t size : sizes) {
      size_t count = size < 0 ? size == PirOrigin::Single : size;
      groups.push_back({values.take_front(count), size >= 0});
      values = values.drop_front(count);
    }
    return groups;
  };
  Ids operands =
      llvm::map_to_vector(regroup(op.getOperands(), source.operandGroups),
                          [&](const Group &group) { return use(group); });
  appendWithGroups(source.name, llvm::cantFail(json::parse(source.attributes)),
                   operands, regroup(op.getResults(), source.resultGroups));
}

static std::string printRegion(int64_t index, Array arguments, StringRef ops) {
  return llvm::formatv(
      R"({{"#":"region_{0}","blocks":[{{"#":"block_{0}","args":{1},"ops":[{2}]}]})",
      index, json::Value(std::move(arguments)), ops);
}

static bool dependsOnArguments(Value value) {
  SetVector<Value> sources;
  sources.insert(value);
  for (size_t i = 0; i < sources.size(); ++i) {
    Operation *op = sources[i].getDefiningOp();
    if (!op)
      return true;
    sources.insert_range(op->getOperands());
  }
  return false;
}

/// Paddle's predictor folds an op whose operands follow from the weights, and
/// fails if that op has regions. So such a condition is made to read an input.
int64_t PirWriter::hideConstant(Value condition) {
  auto function = condition.getParentRegion()->getParentOfType<func::FuncOp>();
  if (function.getNumArguments() == 0)
    emitWarning(condition.getLoc(),
                "the file is valid, but Paddle Inference cannot run it, since "
                "it has a branch or a loop and no input");
  if (function.getNumArguments() == 0 || dependsOnArguments(condition))
    return ids.lookup(condition);
  int64_t count = add("1.numel", {}, {ids.lookup(function.getArgument(0))},
                      describe(RankedTensorType::get({}, b.getI64Type())));
  int64_t yes = add("1.equal", {}, {count, count},
                    describe(RankedTensorType::get({}, b.getI1Type())));
  return add("1.logical_and", {}, {ids.lookup(condition), yes},
             describe(condition.getType()));
}

void PirWriter::writeControlFlow(Operation *op) {
  Array results;
  SmallVector<std::string> written;
  for (Value result : op->getResults())
    results.push_back(define(result));
  for (Region &region : op->getRegions()) {
    int64_t index = regions++;
    Array arguments;
    std::string outer = std::exchange(ops, {});
    for (Value argument : region.getArguments())
      arguments.push_back(Object{{"#", ids[argument] = --lastArgument},
                                 {"TT", describe(argument.getType())}});
    writeOps(region.front());
    written.push_back(printRegion(index, std::move(arguments),
                                  std::exchange(ops, std::move(outer))));
  }
  Ids operands = llvm::map_to_vector(
      op->getOperands(), [&](Value value) { return ids.lookup(value); });
  if (!isa<YieldOp>(op))
    operands.front() = hideConstant(op->getOperand(0));
  append(isa<YieldOp>(op) ? "2.yield"
         : isa<IfOp>(op)  ? "1.if"
                          : "1.while",
         Array(), operands, std::move(results));
  if (!written.empty())
    ops.insert(ops.size() - 1,
               R"(,"regions":[)" + llvm::join(written, ",") + "]");
}

void PirWriter::writeOps(Block &block) {
  for (Operation &op : block) {
    if (isa<IfOp, WhileOp, YieldOp>(op))
      writeControlFlow(&op);
    else if (std::optional<OpSource> source = OpSource::decode(&op);
             source && source->desc)
      writeNative(cast<OpaqueOp>(op), *source->desc);
    else if (source)
      writeForeign(cast<OpaqueOp>(op), *source);
  }
}

/// Paddle cannot load a program in which an output has the name of an input, or
/// of another output.
static std::string nameOutput(func::FuncOp function, unsigned position,
                              llvm::StringSet<> &taken) {
  std::string wanted = getOutputName(function, position), name = wanted;
  while (!taken.insert(name).second)
    name += "_out";
  if (name != wanted)
    emitWarning(function.getLoc())
        << "the output '" << wanted << "' is written as '" << name
        << "', since each input and output of a .json needs a name of its own";
  return name;
}

std::string PirWriter::write(func::FuncOp function,
                             const WeightTable &weights) {
  llvm::StringSet<> portNames;
  for (unsigned i = 0; i < function.getNumArguments(); ++i)
    portNames.insert(getInputName(function, i));
  llvm::StringMap<int64_t> weightIds;
  for (const auto &[name, type] : weights.types)
    print(Object{{"#", "p"},
                 {"A", Array{0, 1, 1, name}},
                 {"DA", Array()},
                 {"O", Object{{"%", weightIds[name] = ++lastId},
                              {"TT", describe(type)}}},
                 {"OA", Array{1, 1, 0}},
                 {"QA", Array()}});
  for (const auto &[value, name] : weights.names)
    ids[value] = weightIds.lookup(name);
  for (BlockArgument input : function.getArguments())
    ids[input] = add(
        "1.data",
        {named("name",
               tagged("0.a_str", getInputName(function, input.getArgNumber()))),
         named("shape", tagged("1.a_intarray", listSizes(input.getType()))),
         dtypeOf(getElementTypeOrSelf(input)), anyPlace()},
        {}, describe(input.getType()));
  writeOps(function.front());
  OperandRange outputs = function.front().getTerminator()->getOperands();
  for (auto [i, output] : llvm::enumerate(outputs)) {
    // Paddle's predictor merges equal tensors, and then knows only one of their
    // names. It leaves the result of an in-place op alone.
    auto source = output.getDefiningOp<OpaqueOp>();
    auto mayBeEqual = [&, type = output.getType()](Value other) {
      auto peer = other.getDefiningOp<OpaqueOp>();
      return other.getType() == type && peer &&
             peer.getOpType() == source.getOpType();
    };
    int64_t id = ids.lookup(output);
    if (!source)
      id = add("1.assign", {}, {id}, describe(output.getType()));
    if (!source || llvm::count_if(outputs, mayBeEqual) > 1)
      id = add("1.assign_", {}, {id}, describe(output.getType()));
    add("1.fetch",
        {named("name", tagged("0.a_str", nameOutput(function, i, portNames))),
         named("col", tagged("0.a_i32", i))},
        {id}, describe(output.getType()));
  }
  return llvm::formatv(
      R"({{"base_code":{0},"program":{{"regions":[{1}]}})",
      json::Value(
          Object{{"magic", "pir"}, {"trainable", true}, {"version", version}}),
      printRegion(0, Array(), ops));
}

void paddle::writePir(func::FuncOp function, const WeightTable &weights,
                      int64_t version, raw_ostream &stream) {
  stream << PirWriter(function.getContext(), version).write(function, weights);
}

// Translates a PIR program in JSON to a ProgramDesc.

#include "PirOps.h"
#include "Program.h"

#include "JsonOutline.h"
#include "paddle-mlir/Dialect/Limits.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::paddle;
namespace json = llvm::json;
using Names = std::vector<std::string>;
using proto::VarType;

/// The brackets around an op of the entry block.
constexpr int opDepth = 7;

namespace {
/// A place in the document. Where it is missing or of another kind, it reads as
/// empty.
struct Node {
  const json::Value *value = nullptr;

  Node operator[](StringRef key) const {
    const json::Object *object = value ? value->getAsObject() : nullptr;
    return {object ? object->get(key) : nullptr};
  }
  Node at(size_t index) const {
    const json::Array *array = value ? value->getAsArray() : nullptr;
    return {array && index < array->size() ? &(*array)[index] : nullptr};
  }
  std::vector<Node> items() const {
    std::vector<Node> result;
    while (at(result.size()).value)
      result.push_back(at(result.size()));
    return result;
  }
  StringRef text() const {
    return value ? value->getAsString().value_or("") : "";
  }
  std::optional<int64_t> integer() const {
    return value ? value->getAsInteger() : std::nullopt;
  }
  StringRef tag() const { return (*this)["#"].text(); }
};

/// The variables that hold one value of PIR.
struct Variables {
  Names names;
  bool isList = false;

  int64_t getGroup() const {
    return isList          ? std::ssize(names)
           : names.empty() ? PirOrigin::Absent
                           : PirOrigin::Single;
  }
};

class PirReader {
public:
  PirReader(const JsonOutline &outline, ProgramFile &file)
      : outline(outline), file(file) {}

  /// Returns what the block yields.
  Names readBlock(Node block, proto::BlockDesc &into);
  std::string error;

private:
  void fail(const Twine &message) {
    if (error.empty())
      error = (place + ": " + message).str();
  }
  proto::VarDesc &declare(const std::string &name, Node type);
  Variables define(Node value, StringRef idKey);
  SmallVector<Variables> readOperands(Node op);
  Names defineAll(Node values, StringRef idKey);
  void defineNamed(Node result, StringRef name, bool isWeight);
  OpDesc addOp(StringRef type);
  void addAlias(const Names &from, const Names &to);
  int32_t readRegion(Node region, const Names &targets);
  void readControlFlow(Node op, const Names &operands);
  void readOrdinary(Node op, SmallVector<Variables> operands);
  Names readOp(Node op);
  Names readPiece(Node stub);

  const JsonOutline &outline;
  ProgramFile &file;
  proto::BlockDesc *block = nullptr;
  std::map<int64_t, Variables> values;
  llvm::StringSet<> publicNames;
  std::string place;
  int64_t opCount = 0;
  int32_t inputCount = 0, outputCount = 0;
};
} // namespace

static std::optional<OpDesc::Scalar> readScalar(Node attribute) {
  StringRef special = attribute["VD"].text();
  if (special.equals_insensitive("nan"))
    return NAN;
  if (special == "INF" || special == "-INF")
    return special == "INF" ? HUGE_VAL : -HUGE_VAL;
  Node data = attribute.tag().empty() ? attribute : attribute["D"];
  if (attribute.tag() == "1.a_scalar" && !data.at(2).value)
    data = data.at(1);
  if (!data.value)
    return std::nullopt;
  if (std::optional<bool> flag = data.value->getAsBoolean())
    return *flag;
  if (std::optional<int64_t> whole = data.integer();
      whole && !attribute.tag().starts_with("0.a_f"))
    return *whole;
  if (std::optional<double> real = data.value->getAsNumber())
    return attribute.tag() == "0.a_f32" ? static_cast<float>(*real) : *real;
  return std::nullopt;
}

/// Numbers lose their width, which differs between versions. What has no
/// counterpart becomes its tag, which no importer takes for a number.
static OpDesc::Attr readAttribute(Node attribute) {
  StringRef tag = attribute.tag();
  if (tag == "0.a_str")
    return attribute["D"].text().str();
  // An unknown type must not pass for -1, which means that none is given.
  if (StringRef name = attribute["D"].text(); tag == "1.a_dtype")
    return findPirDataType(name) >= 0 || name.starts_with("Undefined")
               ? OpDesc::Attr(findPirDataType(name))
               : OpDesc::Attr(name.str());
  if (std::optional<OpDesc::Scalar> scalar = readScalar(attribute))
    return *scalar;
  if (tag != "0.a_array" && tag != "1.a_intarray")
    return tag.str();
  std::vector<OpDesc::Scalar> scalars;
  for (Node item : attribute["D"].items()) {
    std::optional<OpDesc::Scalar> scalar = readScalar(item);
    if (!scalar)
      return tag.str();
    scalars.push_back(*scalar);
  }
  return scalars;
}

static Node findAttribute(Node op, StringRef name, StringRef list = "A") {
  for (Node entry : op[list].items())
    if (entry["N"].text() == name)
      return entry["AT"]["D"];
  return {};
}

/// The tag in a type that no release of Paddle has, or "". An op on a type that
/// is known but not supported can still pass through.
static StringRef findUnknownTag(Node type) {
  static const llvm::StringSet<> known = {"t_dtensor",
                                          "t_dense_tensor_array",
                                          "t_selected_rows",
                                          "t_sparse_coo_tensor",
                                          "t_sparse_csr_tensor",
                                          "t_stack",
                                          "t_inlet",
                                          "t_outlet",
                                          "t_index",
                                          "t_f8e4m3fn",
                                          "t_f8e5m2"};
  for (StringRef tag : {type.tag(), type["D"].at(0).tag()})
    if (!tag.empty() && tag != "NULL" && findPirDataType(tag) < 0 &&
        !known.contains(tag.split('.').second))
      return tag;
  return "";
}

proto::VarDesc &PirReader::declare(const std::string &name, Node type) {
  if (StringRef tag = findUnknownTag(type); !tag.empty())
    fail("the type '" + tag + "' is unknown");
  proto::VarDesc &variable = *block->add_vars();
  variable.set_name(name);
  int32_t element = findPirDataType(type["D"].at(0).tag());
  if (type.tag() == "1.t_dense_tensor_array") {
    variable.mutable_type()->set_type(VarType::DENSE_TENSOR_ARRAY);
    return variable;
  }
  variable.mutable_type()->set_type(VarType::DENSE_TENSOR);
  if (type.tag() != "0.t_dtensor" || element < 0)
    return variable;
  VarType::TensorDesc &tensor =
      *variable.mutable_type()->mutable_dense_tensor()->mutable_tensor();
  tensor.set_data_type(static_cast<VarType::Type>(element));
  for (Node size : type["D"].at(1).items())
    tensor.add_dims(size.integer().value_or(-1));
  return variable;
}

Variables PirReader::define(Node value, StringRef idKey) {
  int64_t id = value[idKey].integer().value_or(0);
  Node type = value["TT"];
  if (id == 0 || type.tag() == "NULL")
    return values[id] = {};
  std::string name = "%" + std::to_string(id);
  Variables result = {{}, type.tag() == "0.t_vec"};
  for (Node item : result.isList ? type["D"].items() : std::vector<Node>{type})
    declare(result.names.emplace_back(
                result.isList ? name + "#" + std::to_string(result.names.size())
                              : name),
            item);
  return values[id] = result;
}

Names PirReader::defineAll(Node list, StringRef idKey) {
  Names names;
  for (Node value : list.items())
    llvm::append_range(names, define(value, idKey).names);
  return names;
}

void PirReader::defineNamed(Node result, StringRef name, bool isWeight) {
  if (name.empty() || name.starts_with("%"))
    return fail("an input or weight lacks a usable name");
  if (publicNames.insert(name).second)
    declare(name.str(), result["TT"]).set_persistable(isWeight);
  values[result["%"].integer().value_or(0)] = {{name.str()}};
}

SmallVector<Variables> PirReader::readOperands(Node op) {
  SmallVector<Variables> operands;
  for (Node operand : op["I"].items()) {
    std::optional<int64_t> id = operand["%"].integer();
    if (!id || (*id != 0 && !values.contains(*id)))
      fail("an operand is used before anything defines it");
    operands.push_back(id.value_or(0) == 0 ? Variables() : values[*id]);
  }
  return operands;
}

OpDesc PirReader::addOp(StringRef type) {
  proto::OpDesc *op = block->add_ops();
  op->set_type(type.str());
  PirOrigin &origin = file.origins[op];
  origin.name = ("." + type).str();
  origin.place = place;
  origin.isKnown = true;
  return OpDesc(*op);
}

void PirReader::addAlias(const Names &from, const Names &to) {
  if (from.size() != to.size())
    return fail("a branch or loop gives " + Twine(from.size()) +
                " values, but needs " + Twine(to.size()));
  OpDesc alias = addOp(aliasOpType);
  alias.setInput("X", from);
  alias.setOutput("Out", to);
}

int32_t PirReader::readRegion(Node region, const Names &targets) {
  proto::BlockDesc &inner = *file.desc.add_blocks();
  inner.set_idx(file.desc.blocks_size() - 1);
  inner.set_parent_idx(block->idx());
  llvm::SaveAndRestore outer(block);
  llvm::SaveAndRestore outerPlace(place);
  addAlias(readBlock(region["blocks"].at(0), inner), targets);
  return inner.idx();
}

void PirReader::readControlFlow(Node op, const Names &operands) {
  Node regions = op["regions"];
  bool isLoop = op.tag() == "1.while";
  if (operands.empty() || regions.items().size() != (isLoop ? 1 : 2))
    return fail("a branch or loop lacks its condition or a region");
  Names results = defineAll(op["O"], "%");
  if (!isLoop) {
    OpDesc::Block then{readRegion(regions.at(0), results)},
        otherwise{readRegion(regions.at(1), results)};
    OpDesc branch = addOp(ifOpType);
    branch.setInput("Cond", operands);
    branch.setAttr("then", then);
    return branch.setAttr("else", otherwise);
  }
  Names arguments = defineAll(regions.at(0)["blocks"].at(0)["args"], "#"),
        carried = {"%condition of " + place};
  declare(carried.front(), {});
  llvm::append_range(carried, arguments);
  addAlias(operands, carried);
  OpDesc::Block body{readRegion(regions.at(0), carried)};
  OpDesc loop = addOp("while");
  loop.setInput("Condition", carried.front());
  loop.setAttr("sub_block", body);
  addAlias(arguments, results);
}

/// The operand that an in-place op overwrites with its first result.
static std::optional<size_t> findOverwritten(StringRef name) {
  if (!name.ends_with("_") || name.ends_with("batch_norm_") || name == "1.rnn_")
    return std::nullopt;
  return name == "1.assign_out_";
}

void PirReader::readOrdinary(Node op, SmallVector<Variables> operands) {
  StringRef name = op.tag();
  SmallVector<Variables> results;
  for (Node result : op["O"].items())
    results.push_back(define(result, "%"));
  if (std::optional<size_t> position = findOverwritten(name);
      position && *position < operands.size() && !results.empty() &&
      operands[*position].getGroup() == PirOrigin::Single)
    values[op["O"].at(0)["%"].integer().value_or(0)] = results.front() =
        operands[*position];

  const PirOp *known =
      name.starts_with("1.") ? findPirOp(name.drop_front(2)) : nullptr;
  if (known && (operands.size() > known->operands.size() ||
                results.size() > known->results.size()))
    known = nullptr;
  OpDesc desc = addOp(known ? known->legacyType : name);
  PirOrigin &origin = file.origins[&*block->ops().rbegin()];
  origin.name = name.str();
  origin.isKnown = known != nullptr;
  if (op["A"].value)
    origin.attributes = llvm::formatv("{0}", *op["A"].value);
  for (const Variables &operand : operands) {
    origin.operandGroups.push_back(operand.getGroup());
    llvm::append_range(origin.operands, operand.names);
  }
  for (const Variables &result : results) {
    origin.resultGroups.push_back(result.getGroup());
    llvm::append_range(origin.results, result.names);
  }
  if (!known) {
    desc.setInput("X", origin.operands);
    return desc.setOutput("Out", origin.results);
  }

  for (Node entry : op["A"].items())
    desc.setAttr(known->getLegacyName(entry["N"].text()),
                 readAttribute(entry["AT"]));
  for (auto [port, operand] : llvm::zip(known->operands, operands))
    port.setInput(desc, operand.names);
  for (auto [port, result] : llvm::zip(known->results, results))
    desc.setOutput(port.slot, result.names);
}

Names PirReader::readOp(Node op) {
  StringRef name = op.tag();
  SmallVector<Variables> operands = readOperands(op);
  Names flat;
  for (const Variables &operand : operands)
    llvm::append_range(flat, operand.names);
  auto bind = [&](Node result, Variables variables) {
    values[result["%"].integer().value_or(0)] = std::move(variables);
  };
  Node first = op["O"].at(0);
  const json::Value *persistable =
      findAttribute(op, "persistable", "OA").at(0)["D"].value;

  if (name == "2.yield")
    return flat;
  if (name == "p") {
    // The weights file lacks a parameter that is not persistable, such as the
    // dropout state of a recurrent layer.
    defineNamed(op["O"], op["A"].at(3).text(),
                /*isWeight=*/op["OA"].at(0).integer() != 0);
  } else if (name == "1.data" && persistable && *persistable == true) {
    defineNamed(first, findAttribute(op, "name").text(), /*isWeight=*/true);
  } else if (name == "1.data" || name == "1.feed") {
    defineNamed(first, findAttribute(op, "name").text(), /*isWeight=*/false);
    OpDesc feed = addOp("feed");
    feed.setOutput("Out", findAttribute(op, "name").text().str());
    feed.setAttr("col",
                 static_cast<int32_t>(
                     findAttribute(op, "col").integer().value_or(inputCount)));
    ++inputCount;
  } else if (name == "1.fetch") {
    OpDesc fetch = addOp("fetch");
    fetch.setInput("X", flat);
    fetch.setAttr("name", findAttribute(op, "name").text().str());
    fetch.setAttr(
        "col", static_cast<int32_t>(
                   findAttribute(op, "col").integer().value_or(outputCount++)));
    bind(first, {flat});
  } else if (name == "0.combine") {
    bind(first, {flat, /*isList=*/true});
  } else if (name == "0.split" || name == "0.slice") {
    size_t next = findAttribute(op, "index").integer().value_or(0);
    for (Node result : op["O"].items())
      if (next < flat.size())
        bind(result, {{flat[next++]}});
  } else if (name == "1.if" || name == "1.while") {
    readControlFlow(op, flat);
  } else if (name == "1.select_input" && !flat.empty()) {
    OpDesc select = addOp("select_input");
    select.setInput("Mask", flat.front());
    select.setInput("X", ArrayRef(flat).drop_front());
    select.setOutput("Out", defineAll(op["O"], "%"));
  } else if (name.empty()) {
    fail("the op has no name");
  } else if (op["regions"].value) {
    fail("the op '" + name + "', which has regions, is not supported");
  } else if (name != "0.shadow_output") {
    readOrdinary(op, std::move(operands));
  }
  return {};
}

Names PirReader::readPiece(Node stub) {
  std::optional<int64_t> index = stub.at(0).integer();
  if (!index)
    return readOp({});
  llvm::Expected<json::Value> op = outline.parsePiece(*index);
  if (op)
    return readOp({&*op});
  fail(llvm::toString(op.takeError()));
  return {};
}

Names PirReader::readBlock(Node node, proto::BlockDesc &into) {
  block = &into;
  Names yielded;
  for (auto [position, op] : llvm::enumerate(node["ops"].items())) {
    place =
        (into.idx() == 0 ? "" : "block " + std::to_string(into.idx()) + " ") +
        "op " + std::to_string(position);
    if (++opCount > maxOps)
      fail(describeTooManyOps());
    if (!error.empty())
      break;
    yielded = into.idx() == 0 ? readPiece(op) : readOp(op);
  }
  return yielded;
}

llvm::Error paddle::readPir(StringRef text, ProgramFile &file) {
  JsonOutline outline;
  llvm::Expected<json::Value> document = outline.parse(text, opDepth);
  if (!document)
    return document.takeError();
  Node root{&*document};
  Node entry = root["program"]["regions"].at(0)["blocks"].at(0);
  std::optional<int64_t> version = root["base_code"]["version"].integer();
  if (root["base_code"]["magic"].text() != "pir" || !version || !entry.value)
    return llvm::createStringError("the file is not a Paddle program");
  if (*version > newestPirVersion)
    return llvm::createStringError(
        "the program has PIR version " + Twine(*version) +
        ", and the newest that can be read is " + Twine(newestPirVersion));
  file.pirVersion = *version;
  proto::BlockDesc &block = *file.desc.add_blocks();
  block.set_idx(0);
  block.set_parent_idx(-1);
  if (std::ssize(entry["ops"].items()) > maxOps)
    return llvm::createStringError(describeTooManyOps());
  PirReader reader(outline, file);
  reader.readBlock(entry, block);
  return reader.error.empty() ? llvm::Error::success()
                              : llvm::createStringError(reader.error);
}

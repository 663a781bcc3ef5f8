#include "paddle-mlir/Format/Paddle/Import.h"
#include "OpReader.h"
#include "Parameters.h"
#include "paddle-mlir/Dialect/Model.h"
#include "paddle-mlir/Dialect/Paddle/Ops.h"
#include "paddle-mlir/Format/MappedFile.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::paddle;

static const OpImporters &getImporters() {
  static const OpImporters importers = [] {
    OpImporters all;
    addMathImporters(all);
    addShapeImporters(all);
    addWindowImporters(all);
    return all;
  }();
  return importers;
}

static SmallVector<std::string> getVariables(OpDesc op, bool outputs) {
  SmallVector<std::string> names;
  for (const std::string &slot :
       outputs ? op.getOutputNames() : op.getInputNames())
    llvm::append_range(names, llvm::cantFail(outputs ? op.getOutput(slot)
                                                     : op.getInput(slot)));
  return names;
}

/// The variable that names an op in messages.
static std::string getMainOutput(OpDesc op) {
  for (StringRef slot : {"Out", "Output", "Y"})
    if (auto names = llvm::expectedToOptional(op.getOutput(slot));
        names && !names->empty())
      return names->front();
  SmallVector<std::string> names = getVariables(op, /*outputs=*/true);
  return names.empty() ? "" : names.front();
}

namespace {
/// Turns the entry block, whose ops overwrite variables, into a function.
class ProgramImporter {
public:
  ProgramImporter(MLIRContext *context, StringRef path, proto::BlockDesc &block,
                  const PaddleImportOptions &options)
      : builder(context), path(path), options(options) {
    for (proto::OpDesc &op : *block.mutable_ops())
      ops.emplace_back(op);
    for (const proto::VarDesc &variable : block.vars())
      declarations[variable.name()] = &variable;
  }

  LogicalResult import(ModuleOp module);

private:
  /// The feed or fetch ops' variables and positions, ordered by `col`.
  using Ports = std::map<int32_t, std::pair<std::string, size_t>>;

  Location getLoc(size_t position) {
    return getSourceLoc(builder.getContext(), path, "op " + Twine(position),
                        getMainOutput(ops[position]));
  }
  RankedTensorType getDeclaredType(StringRef name);
  LogicalResult loadParameters(Location loc);
  FailureOr<Ports> findPorts(StringRef type, Location loc);
  Value read(const std::string &name, Location loc);
  bool feedsOnlyOutputs(size_t position);
  LogicalResult importOp(size_t position);
  void standIn(size_t position, ArrayRef<Value> inputs, StringRef reason);

  OpBuilder builder;
  StringRef path;
  const PaddleImportOptions &options;
  std::vector<OpDesc> ops;
  llvm::StringMap<const proto::VarDesc *> declarations;
  ParameterTypes parameterTypes;
  Parameters parameters;
  /// Null for an output, such as XShape, that the import does not compute.
  llvm::StringMap<Value> variables;
  ShapeAnalysis shapes;
  bool hasStandIns = false;
};
} // namespace

RankedTensorType ProgramImporter::getDeclaredType(StringRef name) {
  const proto::VarDesc *variable = declarations.lookup(name);
  if (!variable || !variable->type().has_dense_tensor())
    return {};
  return getPaddleTensorType(builder.getContext(),
                             variable->type().dense_tensor().tensor());
}

LogicalResult ProgramImporter::loadParameters(Location loc) {
  using proto::VarType;
  for (const auto &[name, variable] : declarations) {
    if (!variable->persistable() ||
        llvm::is_contained(
            {VarType::FEED_MINIBATCH, VarType::FETCH_LIST, VarType::RAW},
            variable->type().type()))
      continue;
    if (!parameterTypes.emplace(name, getDeclaredType(name)).first->second)
      return emitError(loc)
             << "the weight '" << name << "' has an unsupported type";
  }
  if (parameterTypes.empty())
    return success();

  StringRef folder = llvm::sys::path::parent_path(path);
  SmallString<128> file(options.params);
  bool separate = false;
  if (file.empty() && llvm::sys::path::filename(path) == "__model__") {
    llvm::sys::path::append(file, folder, "__params__");
    separate = !llvm::sys::fs::exists(file);
    if (separate)
      llvm::sys::path::append(file = folder, parameterTypes.begin()->first);
  } else if (file.empty()) {
    llvm::sys::path::replace_extension(file = path, "pdiparams");
  }
  if (options.forInspection && options.params.empty() &&
      !llvm::sys::fs::exists(file))
    return success();
  llvm::Error error = (separate ? readSeparateParameters(folder, parameterTypes)
                                : readCombinedParameters(file, parameterTypes))
                          .moveInto(parameters);
  return error ? emitError(loc, "cannot load the weights: " +
                                    llvm::toString(std::move(error)))
               : success();
}

FailureOr<ProgramImporter::Ports> ProgramImporter::findPorts(StringRef type,
                                                             Location loc) {
  Ports ports;
  for (auto [position, op] : llvm::enumerate(ops)) {
    if (op.getType() != type)
      continue;
    SmallVector<std::string> names =
        getVariables(op, /*outputs=*/type == "feed");
    llvm::Expected<int32_t> column = op.getAttr<int32_t>("col");
    if (!column)
      return emitError(getLoc(position), llvm::toString(column.takeError()));
    if (names.size() != 1 ||
        !ports.try_emplace(*column, names.front(), position).second)
      return emitError(getLoc(position))
             << type << " needs one variable and a col of its own";
  }
  if (ports.empty() && type == "fetch")
    return emitError(loc, "the program has no outputs: it is truncated, or was "
                          "not saved for inference");
  return ports;
}

Value ProgramImporter::read(const std::string &name, Location loc) {
  if (auto found = variables.find(name); found != variables.end()) {
    if (!found->second)
      emitError(loc) << "reading '" << name
                     << "', a side output of an earlier op, is not supported";
    return found->second;
  }
  auto type = parameterTypes.find(name);
  if (type == parameterTypes.end()) {
    emitError(loc) << "the variable '" << name
                   << "' is read before anything writes it";
    return {};
  }
  Location weightLoc = getSourceLoc(builder.getContext(), path, "weight", name);
  auto loaded = parameters.find(name);
  if (loaded == parameters.end())
    return variables[name] =
               ParameterOp::create(builder, weightLoc, type->second, name);
  return variables[name] =
             GraphBuilder(builder, shapes, weightLoc).constant(loaded->second);
}

bool ProgramImporter::feedsOnlyOutputs(size_t position) {
  static const llvm::StringSet<> rankBlind = {"fetch", "assign",  "cast",
                                              "clip",  "exp",     "relu",
                                              "scale", "sigmoid", "tanh"};
  llvm::StringSet<> reached = {getMainOutput(ops[position])};
  for (OpDesc op : ArrayRef(ops).drop_front(position + 1)) {
    if (llvm::none_of(getVariables(op, /*outputs=*/false),
                      [&](StringRef name) { return reached.contains(name); }))
      continue;
    if (!rankBlind.contains(op.getType()))
      return false;
    reached.insert(getMainOutput(op));
  }
  return true;
}

void ProgramImporter::standIn(size_t position, ArrayRef<Value> inputs,
                              StringRef reason) {
  SmallVector<std::string> names =
      getVariables(ops[position], /*outputs=*/true);
  auto types = llvm::map_to_vector(names, [&](StringRef name) -> Type {
    RankedTensorType declared = getDeclaredType(name);
    return declared ? declared
                    : RankedTensorType::get({}, builder.getF32Type());
  });
  auto op = OpaqueOp::create(
      builder, getLoc(position), types, inputs,
      builder.getStringAttr(ops[position].getType()),
      reason.empty() ? nullptr : builder.getStringAttr(reason), nullptr);
  for (auto [name, result] : llvm::zip_equal(names, op.getResults()))
    variables[name] = result;
  if (!reason.empty() && !options.forInspection)
    emitError(op.getLoc(), reason);
  hasStandIns = true;
}

LogicalResult ProgramImporter::importOp(size_t position) {
  OpDesc desc = ops[position];
  Location loc = getLoc(position);
  auto importer = getImporters().find(desc.getType());
  if (importer == getImporters().end()) {
    standIn(position, {},
            ("the op '" + desc.getType() + "' is not supported").str());
    return success();
  }

  llvm::StringMap<Value> operands;
  SmallVector<Value> inputs;
  for (const std::string &name : getVariables(desc, /*outputs=*/false))
    if (!operands.try_emplace(name, inputs.emplace_back(read(name, loc)))
             .first->second)
      return failure();
  OpReader reader(GraphBuilder(builder, shapes, loc), desc, operands,
                  desc.getType() == "squeeze2" && feedsOnlyOutputs(position));
  importer->second(reader);
  reader.checkAllRead();
  if (reader.hasFailed()) {
    // The declared shapes of a stand-in are only hints, so a later mismatch
    // with them proves nothing.
    if (!reader.wasRefused() && !hasStandIns)
      return emitError(loc, reader.getError());
    std::string reason = reader.wasRefused() ? reader.getError() : "";
    reader.rollBack();
    standIn(position, inputs, reason);
    return success();
  }
  // A side output that reuses an input's name, as MeanOut does, leaves it as
  // is.
  for (const std::string &name : getVariables(desc, /*outputs=*/true))
    if (reader.getResults().contains(name) || !operands.contains(name))
      variables[name] = reader.getResults().lookup(name);
  return success();
}

LogicalResult ProgramImporter::import(ModuleOp module) {
  Location loc = module.getLoc();
  FailureOr<Ports> feeds = findPorts("feed", loc),
                   fetches = findPorts("fetch", loc);
  if (failed(feeds) || failed(fetches) || failed(loadParameters(loc)))
    return failure();

  builder.setInsertionPointToEnd(module.getBody());
  auto function = func::FuncOp::create(builder, loc, "main",
                                       builder.getFunctionType({}, {}));
  Block *body = function.addEntryBlock();
  builder.setInsertionPointToEnd(body);
  for (const auto &[name, position] : llvm::make_second_range(*feeds)) {
    RankedTensorType type = getDeclaredType(name);
    if (!type)
      return emitError(getLoc(position))
             << "the input '" << name << "' has an unsupported type";
    variables[name] = body->addArgument(type, getLoc(position));
  }
  for (auto [position, op] : llvm::enumerate(ops))
    if (op.getType() != "feed" && op.getType() != "fetch" &&
        failed(importOp(position)))
      return failure();
  SmallVector<Value> outputs;
  for (const auto &[name, position] : llvm::make_second_range(*fetches))
    if (!outputs.emplace_back(read(name, getLoc(position))))
      return failure();
  func::ReturnOp::create(builder, loc, outputs);

  updateSignature(function);
  for (auto [i, port] : llvm::enumerate(llvm::make_second_range(*feeds)))
    function.setArgAttr(i, nameAttrName, builder.getStringAttr(port.first));
  for (auto [i, port] : llvm::enumerate(llvm::make_second_range(*fetches)))
    function.setResultAttr(i, nameAttrName, builder.getStringAttr(port.first));
  return success(!hasStandIns || options.forInspection);
}

OwningOpRef<ModuleOp> paddle::importPaddle(MLIRContext *context, StringRef path,
                                           const PaddleImportOptions &options) {
  context->loadDialect<PaddleDialect, func::FuncDialect>();
  Location loc = NameLoc::get(StringAttr::get(context, path));
  llvm::Expected<MappedFile> file = mapFile(path);
  if (!file) {
    emitError(UnknownLoc::get(context), llvm::toString(file.takeError()));
    return nullptr;
  }
  proto::ProgramDesc program;
  StringRef bytes = (*file)->getBuffer();
  if (bytes.size() > INT_MAX ||
      !program.ParsePartialFromArray(bytes.data(),
                                     static_cast<int>(bytes.size())) ||
      !program.IsInitialized() || program.blocks().empty()) {
    emitError(loc, bytes.empty()
                       ? "the file is empty"
                       : "the file is truncated, or is not a Paddle program");
    return nullptr;
  }
  OwningOpRef<ModuleOp> module = ModuleOp::create(loc);
  if (failed(ProgramImporter(context, path, *program.mutable_blocks(0), options)
                 .import(*module)))
    return nullptr;
  return module;
}

// Reads a program's files, and gives its function inputs, weights and outputs.

#include "paddle-mlir/Format/Paddle/Import.h"
#include "../Wire.h"
#include "PirOps.h"
#include "ProgramImporter.h"
#include "paddle-mlir/Dialect/Limits.h"
#include "paddle-mlir/Dialect/Paddle/ControlFlow.h"
#include "paddle-mlir/Format/MappedFile.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::paddle;

LogicalResult ProgramImporter::index(Location loc) {
  // Each block has one owner before it, so the blocks form a shallow tree.
  std::vector<int> depths(file.desc.blocks_size());
  for (auto [position, block] : llvm::enumerate(*file.desc.mutable_blocks())) {
    block.set_idx(static_cast<int32_t>(position));
    for (const proto::VarDesc &variable : block.vars()) {
      declarations.try_emplace(variable.name(), &variable);
      if (std::string excess = findPaddleTensorExcess(
              loc.getContext(), variable.type().dense_tensor().tensor());
          !excess.empty())
        return emitError(loc)
               << "the variable '" << variable.name() << "' has " << excess;
    }
    for (proto::OpDesc &op : *block.mutable_ops()) {
      used.insert_range(getInputs(op));
      for (int32_t inner : getSubBlocks(op)) {
        if (inner <= block.idx() || inner >= file.desc.blocks_size() ||
            std::exchange(depths[inner], depths[position] + 1) != 0)
          return emitError(loc) << op.type() << " names block " << inner
                                << ", which cannot be nested in it";
        if (depths[inner] > maxRegionDepth)
          return emitError(loc, describeDeepRegions());
      }
    }
  }
  return success();
}

LogicalResult ProgramImporter::loadParameters(ModuleOp module) {
  using proto::VarType;
  Location loc = module.getLoc();
  for (const proto::VarDesc &variable : file.desc.blocks(0).vars()) {
    const std::string &name = variable.name();
    if (!variable.persistable() ||
        llvm::is_contained(
            {VarType::FEED_MINIBATCH, VarType::FETCH_LIST, VarType::RAW},
            variable.type().type()))
      continue;
    if (!parameterTypes.emplace(name, getDeclaredType(name)).first->second)
      return emitError(loc)
             << "the weight '" << name << "' has an unsupported type";
  }
  if (parameterTypes.empty())
    return success();

  StringRef folder = llvm::sys::path::parent_path(path),
            stem = path.drop_back(llvm::sys::path::extension(path).size());
  SmallString<128> combined(options.params), first;
  if (combined.empty() && llvm::sys::path::stem(path) == "__model__" &&
      !llvm::sys::fs::exists(addExtension(stem, ".pdiparams"))) {
    llvm::sys::path::append(combined, folder, "__params__");
    llvm::sys::path::append(first, folder, parameterTypes.begin()->first);
  } else if (combined.empty()) {
    combined = addExtension(stem, ".pdiparams");
  }
  bool separate = options.params.empty() && !llvm::sys::fs::exists(combined);
  if (separate && (first.empty() || !llvm::sys::fs::exists(first))) {
    NamedAttrList types;
    for (const auto &[name, type] : parameterTypes)
      types.append(name, TypeAttr::get(type));
    module->setAttr(absentWeightsAttrName,
                    types.getDictionary(module.getContext()));
    std::string checkpoint = addExtension(stem, ".pdparams");
    if (!options.forInspection)
      emitWarning(loc) << "cannot read '" << combined << "': No such file"
                       << (llvm::sys::fs::exists(checkpoint)
                               ? ", and '" + checkpoint +
                                     "' is a training checkpoint"
                               : "")
                       << "; without its weights the program can be "
                          "rewritten, but not compiled";
    return success();
  }
  llvm::Error failure =
      (separate ? readSeparateParameters(path, parameterTypes)
                : readCombinedParameters(combined, parameterTypes))
          .moveInto(parameters);
  return failure ? emitError(loc, "cannot load the weights: " +
                                      llvm::toString(std::move(failure)))
                 : success();
}

FailureOr<std::map<int32_t, ProgramImporter::Port>>
ProgramImporter::findPorts(StringRef type) {
  std::map<int32_t, Port> ports;
  proto::BlockDesc &block = *file.desc.mutable_blocks(0);
  for (int position = 0; position < block.ops_size(); ++position) {
    Site site = {block, position};
    OpDesc op(site.getOp());
    if (op.getType() != type)
      continue;
    Names names =
        type == "feed" ? getOutputs(site.getOp()) : getInputs(site.getOp());
    llvm::Expected<int32_t> column = op.getAttr<int32_t>("col");
    if (!column)
      return emitError(getLoc(site), llvm::toString(column.takeError()));
    if (names.size() != 1 || ports.contains(*column))
      return emitError(getLoc(site))
             << type << " needs one variable and a col of its own";
    std::string name =
        llvm::expectedToOptional(op.getAttr<std::string>("name")).value_or("");
    ports.emplace(
        *column,
        Port{names.front(), name.empty() ? names.front() : name, getLoc(site)});
  }
  return ports;
}

LogicalResult ProgramImporter::import(ModuleOp module) {
  Location loc = module.getLoc();
  if (failed(index(loc)))
    return failure();
  auto feeds = findPorts("feed"), fetches = findPorts("fetch");
  if (failed(feeds) || failed(fetches))
    return failure();
  if (fetches->empty())
    return emitError(loc, "the program has no outputs: it is truncated, or was "
                          "not saved for inference");
  if (failed(loadParameters(module)))
    return failure();

  builder.setInsertionPointToEnd(module.getBody());
  auto function = func::FuncOp::create(builder, loc, "main",
                                       builder.getFunctionType({}, {}));
  body = function.addEntryBlock();
  builder.setInsertionPointToEnd(body);
  for (const Port &port : llvm::make_second_range(*feeds)) {
    RankedTensorType type = getDeclaredType(port.variable);
    if (!type)
      return emitError(port.loc)
             << "the input '" << port.name << "' has an unsupported type";
    variables[port.variable] = body->addArgument(type, port.loc);
  }
  if (failed(importBlock(*file.desc.mutable_blocks(0))) && error)
    return emitError(error->first, error->second);
  SmallVector<Value> outputs;
  for (const Port &port : llvm::make_second_range(*fetches)) {
    if (isArray(port.variable))
      return emitError(port.loc)
             << "the output '" << port.name
             << "' is a tensor array, which is not supported";
    if (!outputs.emplace_back(read(port.variable)))
      return emitError(port.loc) << "the variable '" << port.variable
                                 << "' is read before anything writes it";
  }
  func::ReturnOp::create(builder, loc, outputs);
  eraseDeadCode(*body);

  updateSignature(function);
  for (auto [i, port] : llvm::enumerate(llvm::make_second_range(*feeds)))
    function.setArgAttr(i, nameAttrName, builder.getStringAttr(port.name));
  for (auto [i, port] : llvm::enumerate(llvm::make_second_range(*fetches)))
    function.setResultAttr(i, nameAttrName, builder.getStringAttr(port.name));
  return success();
}

/// Parsed, they could take a hundred times the file's size.
static bool hasTooManyOps(StringRef program) {
  int64_t count = 0;
  forEachField(
      program, proto::ProgramDesc::kBlocksFieldNumber, [&](StringRef block) {
        return forEachField(block, proto::BlockDesc::kOpsFieldNumber,
                            [&](StringRef) { return ++count <= maxOps; });
      });
  return count > maxOps;
}

static llvm::Error parseProgram(const llvm::MemoryBuffer &source,
                                ProgramFile &file) {
  StringRef bytes = source.getBuffer();
  if (bytes.empty())
    return llvm::createStringError("the file is empty");
  llvm::Expected<StringRef> text = getText(source);
  if (!text)
    return text.takeError();
  // A ProgramDesc begins with the tag of a field, which is never a brace.
  if (text->starts_with("{") ||
      source.getBufferIdentifier().ends_with_insensitive(".json"))
    return readPir(*text, file);
  if (bytes.size() <= INT_MAX && hasTooManyOps(bytes))
    return llvm::createStringError(describeTooManyOps());
  if (bytes.size() > INT_MAX ||
      !file.desc.ParsePartialFromArray(bytes.data(),
                                       static_cast<int>(bytes.size())) ||
      !file.desc.IsInitialized() || file.desc.blocks().empty())
    return llvm::createStringError(
        "the file is truncated, or is not a Paddle program");
  return llvm::Error::success();
}

OwningOpRef<ModuleOp> paddle::importPaddle(MLIRContext *context, StringRef path,
                                           const PaddleImportOptions &options) {
  context->loadDialect<PaddleDialect, func::FuncDialect>();
  Location loc = NameLoc::get(StringAttr::get(context, path));
  llvm::Expected<MappedFile> bytes = mapFile(path);
  if (!bytes) {
    emitError(UnknownLoc::get(context), llvm::toString(bytes.takeError()));
    return nullptr;
  }
  ProgramFile file;
  if (llvm::Error error = parseProgram(**bytes, file)) {
    emitError(loc, llvm::toString(std::move(error)));
    return nullptr;
  }
  OwningOpRef<ModuleOp> module = ModuleOp::create(loc);
  if (failed(ProgramImporter(context, path, file, options).import(*module)))
    return nullptr;
  return module;
}

std::map<std::string, std::vector<std::string>> paddle::listPaddleOps() {
  std::map<std::string, std::vector<std::string>> ops = {
      {"conditional_block", {"if"}},
      {"select_input", {"select_input"}},
      {"while", {"while"}}};
  for (StringRef type : getImporters().keys())
    ops[type.str()];
  for (const PirOp &op : getPirOps())
    ops[op.legacyType.str()].push_back(op.name.str());
  return ops;
}

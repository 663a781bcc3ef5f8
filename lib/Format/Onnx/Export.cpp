// Protobuf encodes the graph, and the weights are streamed in between, so that
// none is ever copied in memory.

#include "paddle-mlir/Format/Onnx/Export.h"
#include "GraphExporter.h"
#include "paddle-mlir/Dialect/MappedPages.h"
#include "paddle-mlir/Dialect/ModelFunction.h"
#include "paddle-mlir/Dialect/Onnx/Base.h"
#include "paddle-mlir/Dialect/Onnx/Schema.h"
#include "paddle-mlir/Format/Output.h"

#include "llvm/Support/LEB128.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::paddle;

/// Protobuf's limit, less some room for the fields that frame the weights.
constexpr uint64_t maxFileBytes = INT32_MAX - (1 << 20);
/// Smaller tensors stay in the model, where shape inference can read them.
constexpr uint64_t minExternalBytes = 1024;
/// So that a reader can map each tensor.
constexpr uint64_t externalAlignment = 4096;
constexpr size_t chunkBytes = 16 << 20;

static uint64_t countBytes(const OnnxWeight &weight) {
  return weight.data ? weight.data->size() *
                           getByteWidth(weight.data->getType().getElementType())
                     : 0;
}

static void writeData(const HostTensor &data, raw_ostream &stream) {
  StringRef bytes(data.getBytes().data(), data.getBytes().size());
  for (int64_t i = 0; data.isSplat() && i < data.size(); ++i)
    stream << bytes;
  for (size_t at = 0; !data.isSplat() && at < bytes.size(); at += chunkBytes) {
    stream << bytes.substr(at, chunkBytes);
    releasePages(
        data.getBytes().slice(at, std::min(chunkBytes, bytes.size() - at)));
  }
}

/// What comes before the bytes of a length-delimited field.
static std::string beginField(int number, uint64_t length) {
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  llvm::encodeULEB128(number << 3 | 2, stream);
  llvm::encodeULEB128(length, stream);
  return bytes;
}

/// An initializer field, up to its raw data.
static std::string beginWeight(const OnnxWeight &weight) {
  std::string header = weight.header.SerializeAsString();
  if (weight.data)
    header +=
        beginField(onnx_file::Tensor::kRawDataFieldNumber, countBytes(weight));
  return beginField(onnx_file::Graph::kInitializerFieldNumber,
                    header.size() + countBytes(weight)) +
         header;
}

static uint64_t countBytes(const onnx_file::Graph &graph,
                           ArrayRef<OnnxWeight> weights) {
  uint64_t total = graph.ByteSizeLong();
  for (const OnnxWeight &weight : weights)
    total += beginWeight(weight).size() + countBytes(weight);
  return total;
}

/// Moves the data of the large weights to the file `name`.
static void writeExternal(MutableArrayRef<OnnxWeight> weights, StringRef name,
                          raw_ostream &stream) {
  for (OnnxWeight &weight : weights) {
    if (!weight.data || countBytes(weight) < minExternalBytes)
      continue;
    stream.write_zeros(llvm::alignTo(stream.tell(), externalAlignment) -
                       stream.tell());
    for (const auto &[key, value] :
         {std::pair("location", name.str()),
          std::pair("offset", std::to_string(stream.tell())),
          std::pair("length", std::to_string(countBytes(weight)))}) {
      onnx_file::Entry &entry = *weight.header.add_external_data();
      entry.set_key(key);
      entry.set_value(value);
    }
    weight.header.set_data_location(1);
    writeData(*weight.data, stream);
    weight.data.reset();
  }
}

/// All of the model but its graph.
static FailureOr<onnx_file::Model>
describeModel(ModuleOp module, int64_t opset, const GraphExporter &exporter) {
  onnx_file::Model model;
  if (auto fields = module->getAttrOfType<StringAttr>(otherFieldsAttrName))
    model.MergeFromString(fields.str());
  auto producer = module->getAttrOfType<StringAttr>(producerAttrName);
  model.set_producer_name(producer ? producer.str() : "paddle-mlir");
  // IR version 3 would need every initializer listed as an input.
  int64_t version = std::max<int64_t>(onnx::getIrVersion(opset), 4);
  if (auto source = module->getAttrOfType<IntegerAttr>(irVersionAttrName);
      source && exporter.isOpaque)
    version = std::max(version, source.getInt());
  model.set_ir_version(exporter.calls.empty()
                           ? version
                           : std::max(version, firstIrVersionWithFunctions));

  auto addSet = [&](StringRef domain, int64_t setVersion) {
    onnx_file::OperatorSet &set = *model.add_opset_import();
    set.set_domain(domain.str());
    set.set_version(setVersion);
  };
  if (exporter.usesDefaultDomain || exporter.domains.empty() ||
      !module->hasAttr(noDefaultDomainAttrName))
    addSet("", opset);
  auto versions = module->getAttrOfType<DictionaryAttr>(domainsAttrName);
  for (StringRef domain : exporter.domains) {
    auto stated = versions ? versions.getAs<IntegerAttr>(domain) : nullptr;
    addSet(domain, stated ? stated.getInt() : getImpliedVersion(domain));
  }
  if (auto metadata = module->getAttrOfType<ArrayAttr>(metadataAttrName)) {
    for (Attribute item : metadata) {
      auto pair = dyn_cast<ArrayAttr>(item);
      if (!pair || pair.size() != 2 ||
          !llvm::all_of(pair, llvm::IsaPred<StringAttr>))
        return emitError(module.getLoc())
               << metadataAttrName << " must list pairs of strings";
      onnx_file::Entry &entry = *model.add_metadata_props();
      entry.set_key(cast<StringAttr>(pair[0]).str());
      entry.set_value(cast<StringAttr>(pair[1]).str());
    }
  }
  return model;
}

LogicalResult paddle::exportOnnx(ModuleOp module, StringRef path,
                                 bool externalData) {
  FailureOr<func::FuncOp> function = getModelFunction(module);
  if (failed(function))
    return failure();
  int64_t opset = onnx::getOpset(*function);
  if (opset == INT64_MAX)
    opset = onnx::getNewestOpset();
  GraphExporter exporter(opset);
  onnx_file::Graph graph;
  if (failed(exporter.run(*function, graph)))
    return failure();
  FailureOr<onnx_file::Model> model = describeModel(module, opset, exporter);
  if (failed(model))
    return failure();
  addLocalFunctions(exporter.calls, *model);

  auto refuse = [&](const Twine &message) {
    return emitError(UnknownLoc::get(module.getContext()),
                     "cannot write " + message);
  };
  auto isTooLarge = [&] {
    return model->ByteSizeLong() + countBytes(graph, exporter.weights) >
           maxFileBytes;
  };
  std::string dataPath = (path + ".data").str();
  auto writeWeights = [&](raw_ostream &stream) {
    writeExternal(exporter.weights, llvm::sys::path::filename(dataPath),
                  stream);
    return llvm::Error::success();
  };
  auto writeModel = [&](raw_ostream &stream) -> llvm::Error {
    if (isTooLarge())
      return llvm::createStringError(
          "'" + path + "': even without its weights it is over 2 GB");
    stream << model->SerializeAsString()
           << beginField(onnx_file::Model::kGraphFieldNumber,
                         countBytes(graph, exporter.weights))
           << graph.SerializeAsString();
    for (const OnnxWeight &weight : exporter.weights) {
      stream << beginWeight(weight);
      if (weight.data)
        writeData(*weight.data, stream);
    }
    return llvm::Error::success();
  };
  std::vector<OutputFile> files;
  if (externalData || isTooLarge()) {
    if (path == "-")
      return refuse("external data to standard output");
    files.push_back({dataPath, writeWeights});
  }
  files.push_back({path.str(), writeModel});
  if (llvm::Error error = writeFiles(files))
    return refuse(llvm::toString(std::move(error)));
  return success();
}

#include "Wire.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

using namespace mlir;
using google::protobuf::internal::WireFormatLite;

bool paddle::forEachField(StringRef bytes, int field,
                          function_ref<bool(StringRef)> take,
                          function_ref<void(StringRef)> skip) {
  google::protobuf::io::CodedInputStream stream(bytes.bytes_begin(),
                                                static_cast<int>(bytes.size()));
  for (size_t start = 0; start < bytes.size();
       start = stream.CurrentPosition()) {
    uint32_t tag = stream.ReadTag();
    if (tag != WireFormatLite::MakeTag(
                   field, WireFormatLite::WIRETYPE_LENGTH_DELIMITED)) {
      if (!WireFormatLite::SkipField(&stream, tag))
        return false;
      if (skip)
        skip(bytes.slice(start, stream.CurrentPosition()));
      continue;
    }
    int length = 0;
    if (!stream.ReadVarintSizeAsInt(&length) || !stream.Skip(length) ||
        !take(bytes.substr(stream.CurrentPosition() - length, length)))
      return false;
  }
  return true;
}

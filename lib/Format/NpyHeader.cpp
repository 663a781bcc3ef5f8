// Each function takes its part off the front of `text`, and returns false if
// something else is there.

#include "NpyHeader.h"

#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace mlir::paddle;

static bool take(StringRef &text, StringRef token) {
  text = text.ltrim();
  while (text.starts_with("#"))
    text = text.split('\n').second.ltrim();
  return text.consume_front(token);
}

static bool takeString(StringRef &text, StringRef &value) {
  // Python 2 marks its Unicode strings.
  take(text, "u");
  for (StringRef quote : {"'", "\""}) {
    if (take(text, quote)) {
      std::tie(value, text) = text.split(quote);
      return true;
    }
  }
  return false;
}

/// Items between commas, and the closing bracket. A comma may come last.
static bool takeList(StringRef &text, StringRef closing,
                     function_ref<bool()> takeItem) {
  while (!take(text, closing)) {
    if (!takeItem())
      return false;
    if (!take(text, ","))
      return take(text, closing);
  }
  return true;
}

static bool takeSize(StringRef &text, int64_t &size) {
  take(text, "+");
  if (text.consumeInteger(0, size) || size < 0)
    return false;
  // Python 2 marks its long integers.
  take(text, "L");
  return true;
}

static bool takeValue(StringRef &text, StringRef key, NpyHeader &header) {
  if (key == "descr")
    return takeString(text, header.descr);
  if (key == "fortran_order") {
    header.isFortranOrder = take(text, "True");
    return header.isFortranOrder || take(text, "False");
  }
  header.shape.clear();
  return key == "shape" && take(text, "(") && takeList(text, ")", [&] {
           return takeSize(text, header.shape.emplace_back());
         });
}

std::optional<NpyHeader> NpyHeader::parse(StringRef text) {
  NpyHeader header;
  llvm::StringSet<> keys;
  StringRef key;
  auto takeEntry = [&] {
    if (!takeString(text, key) || !take(text, ":"))
      return false;
    keys.insert(key);
    return takeValue(text, key, header);
  };
  if (take(text, "{") && takeList(text, "}", takeEntry) && keys.size() == 3)
    return header;
  if (key == "descr" && take(text, "["))
    return NpyHeader();
  return std::nullopt;
}

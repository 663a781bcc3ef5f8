#include "Mutate.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/LEB128.h"

#include <cmath>

using namespace mlir;
using namespace mlir::paddle::fuzz;

constexpr size_t maxVarintBytes = 10;

template <typename Range>
static auto pick(const Range &range, Random &random) {
  return range[random() % std::size(range)];
}

static int64_t pickInteger(Random &random) {
  constexpr int64_t edges[] = {64,        65,        1000,      100'000,
                               INT32_MAX, INT32_MIN, 1LL << 32, 1LL << 40,
                               1LL << 62, INT64_MAX, INT64_MIN, INT64_MIN + 1};
  return random() % 3 == 0 ? pick(edges, random)
                           : static_cast<int64_t>(random() % 13) - 4;
}

static double pickReal(Random &random) {
  constexpr double edges[] = {0,    -1,    0.5, 1e-30,    1e9,
                              1e30, -1e30, NAN, HUGE_VAL, -HUGE_VAL};
  return pick(edges, random);
}

namespace {
/// A part of a file: a field of a message, or a value or member in JSON.
struct Part {
  /// The whole part, and what follows its tag and length or its key.
  StringRef whole, value;
  /// Parts of one kind can stand in for each other.
  llvm::hash_code kind;
  /// The index of the part that holds this one, or -1.
  int parent;
  uint64_t tag = 0;
};

enum WireType : uint8_t { Varint = 0, Fixed64 = 1, Bytes = 2, Fixed32 = 5 };
} // namespace

static StringRef pickPeer(const std::vector<Part> &parts, const Part &part,
                          Random &random) {
  std::vector<StringRef> peers;
  for (const Part &other : parts)
    if (other.kind == part.kind)
      peers.push_back(other.value);
  return pick(peers, random);
}

static bool takeVarint(StringRef &bytes, uint64_t &value) {
  unsigned length = 0;
  const char *error = nullptr;
  // LLVM would shift past 64 bits on a longer run.
  StringRef head = bytes.take_front(maxVarintBytes);
  value = llvm::decodeULEB128(head.bytes_begin(), &length, head.bytes_end(),
                              &error);
  bytes = bytes.substr(length);
  return !error;
}

/// With no schema, whatever parses as a message is taken for one.
static bool listFields(StringRef bytes, int parent, int depth,
                       std::vector<Part> &parts) {
  size_t known = parts.size();
  while (!bytes.empty()) {
    const char *start = bytes.data();
    uint64_t tag = 0, length = 0;
    bool isValid = takeVarint(bytes, tag) && tag >> 3 != 0 && depth < 32;
    StringRef rest = bytes;
    if (tag % 8 == Varint) {
      isValid &= takeVarint(rest, length);
      length = bytes.size() - rest.size();
    } else if (tag % 8 == Bytes) {
      isValid &= takeVarint(bytes, length);
    } else {
      isValid &= tag % 8 == Fixed32 || tag % 8 == Fixed64;
      length = tag % 8 == Fixed32 ? 4 : 8;
    }
    if (!isValid || length > bytes.size()) {
      parts.resize(known);
      return false;
    }
    StringRef value = bytes.take_front(length);
    bytes = bytes.drop_front(length);
    parts.push_back({StringRef(start, value.end() - start), value,
                     llvm::hash_combine(tag, depth), parent, tag});
    if (tag % 8 == Bytes && !llvm::all_of(value, llvm::isPrint))
      listFields(value, static_cast<int>(parts.size()) - 1, depth + 1, parts);
  }
  return true;
}

static std::string encodeVarint(uint64_t value) {
  uint8_t bytes[maxVarintBytes];
  return {bytes, bytes + llvm::encodeULEB128(value, bytes)};
}

static std::string encodeField(uint64_t tag, StringRef value) {
  return encodeVarint(tag) +
         (tag % 8 == Bytes ? encodeVarint(value.size()) : "") + value.str();
}

template <typename T>
static std::string encodeRaw(T value) {
  return {reinterpret_cast<const char *>(&value), sizeof(T)};
}

static std::string splice(StringRef outer, StringRef old, StringRef with) {
  return std::string(outer.begin(), old.begin()) + with.str() +
         std::string(old.end(), outer.end());
}

std::optional<std::string> paddle::fuzz::mutateProtobuf(StringRef bytes,
                                                        Random &random) {
  std::vector<Part> parts;
  if (!listFields(bytes, -1, 0, parts) || parts.empty())
    return std::nullopt;
  Part part = pick(parts, random);
  std::string value = part.tag % 8 == Varint ? encodeVarint(pickInteger(random))
                      : part.tag % 8 == Fixed32
                          ? encodeRaw(static_cast<float>(pickReal(random)))
                      : part.tag % 8 == Fixed64
                          ? encodeRaw(pickReal(random))
                          : pickPeer(parts, part, random).str();
  const std::string choices[] = {"", part.whole.str() + part.whole.str(),
                                 encodeField(part.tag, value)};
  std::string result = choices[std::min<size_t>(random() % 6, 2)];
  for (; part.parent >= 0; part = parts[part.parent])
    result = encodeField(parts[part.parent].tag,
                         splice(parts[part.parent].value, part.whole, result));
  return splice(bytes, part.whole, result);
}

/// Lists the items of each array and object. `text` has no spaces.
static void listItems(StringRef text, std::vector<Part> &parts) {
  struct Open {
    size_t start, colon;
  };
  std::vector<Open> open;
  bool inString = false;
  for (auto [at, c] : llvm::enumerate(text)) {
    inString ^= c == '"';
    if (inString)
      continue;
    if (c == '[' || c == '{')
      open.push_back({at + 1, at});
    if (open.empty())
      return;
    if (c == ':')
      open.back().colon = at;
    if (c != ',' && c != ']' && c != '}')
      continue;
    auto [start, colon] = std::exchange(open.back(), {at + 1, at});
    if (colon + 1 < at)
      parts.push_back({text.slice(start, at), text.slice(colon + 1, at),
                       llvm::hash_combine(text.slice(start, colon + 1),
                                          text[colon + 1], open.size()),
                       -1});
    if (c != ',')
      open.pop_back();
  }
}

std::optional<std::string> paddle::fuzz::mutateJson(StringRef text,
                                                    Random &random) {
  std::vector<Part> parts;
  listItems(text, parts);
  if (parts.empty())
    return std::nullopt;
  Part part = pick(parts, random);
  if (random() % 6 == 0) {
    const char *comma = part.whole.begin() - 1;
    StringRef removed = *comma == ',' ? StringRef(comma, part.whole.size() + 1)
                        : *part.whole.end() == ','
                            ? StringRef(comma + 1, part.whole.size() + 1)
                            : part.whole;
    return splice(text, removed, "");
  }
  if (random() % 6 == 0)
    return splice(text, part.whole, part.whole.str() + "," + part.whole.str());
  if (!llvm::isDigit(part.value.back()))
    return splice(text, part.value, pickPeer(parts, part, random));
  double real = pickReal(random);
  return splice(text, part.value,
                part.value.contains('.') && std::isfinite(real)
                    ? std::to_string(real)
                    : std::to_string(pickInteger(random)));
}

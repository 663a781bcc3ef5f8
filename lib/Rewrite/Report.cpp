#include "paddle-mlir/Rewrite/Report.h"

#include <map>

using namespace mlir;
using namespace mlir::paddle;
using Miss = PatternReport::Miss;

PatternReport::Hits &PatternReport::getHits(StringRef name, bool isBuiltin) {
  auto found = llvm::find_if(hits, [&](const Hits &entry) {
    return entry.name == name && entry.isBuiltin == isBuiltin;
  });
  return found != hits.end() ? *found
                             : hits.emplace_back(name.str(), 0, isBuiltin);
}

int64_t PatternReport::countUsersHits() const {
  return llvm::sum_of(llvm::map_range(hits, [](const Hits &entry) {
    return entry.isBuiltin ? 0 : entry.count;
  }));
}

/// Nearest first, and each only in the form of the model where it is nearest.
static void emitMisses(const PatternReport &report, Location loc,
                       const EngineSettings &settings) {
  std::multimap<std::pair<Miss::Kind, double>, const Miss *> sorted;
  for (const Miss &miss : report.misses)
    sorted.emplace(std::pair(miss.kind, miss.distance), &miss);
  llvm::StringSet<> heard;
  for (const PatternReport::Hits &entry : report.hits)
    if (entry.count > 0)
      heard.insert(entry.name);
  DenseSet<std::pair<StringRef, Location>> explained;
  bool isAnswered = settings.explainAt.empty();
  for (const Miss *miss : llvm::make_second_range(sorted)) {
    isAnswered |= miss->kind == Miss::Asked;
    bool isFirst = heard.insert(miss->name).second;
    if ((miss->kind == Miss::Closest && !isFirst) ||
        (miss->kind == Miss::Near && report.rewritten.contains(miss->loc) &&
         !isFirst) ||
        !explained.insert({miss->pattern, miss->loc}).second)
      continue;
    emitRemark(miss->loc) << miss->pattern << " missed: " << miss->text;
  }
  if (!isAnswered && llvm::any_of(report.hits, [](const auto &entry) {
        return !entry.isBuiltin;
      }))
    emitWarning(loc) << "no op gives a tensor called '" << settings.explainAt
                     << "'";
}

void PatternReport::emit(Location loc, const EngineSettings &settings) const {
  if (settings.explainMisses)
    emitMisses(*this, loc, settings);
  // The user's patterns as they were given, then ours with the most hits first.
  auto sorted = hits;
  std::ranges::stable_sort(sorted, {}, [](const Hits &entry) {
    return entry.isBuiltin
               ? std::tuple(true, -entry.count, StringRef(entry.name))
               : std::tuple(false, int64_t{0}, StringRef());
  });
  for (const Hits &entry : sorted)
    if ((settings.countHits || settings.explainMisses) &&
        (entry.count > 0 || !entry.isBuiltin))
      emitRemark(loc) << entry.name << ": " << entry.count
                      << (entry.count == 1 ? " hit" : " hits");
}

#include "host/memory/columns.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "host/spelling.hpp"

namespace weightscape {
namespace {

// Hands out each column once.
class Header {
 public:
  Header(const Names& headings, std::size_t width, const std::string& source)
      : headings_(headings), source_(source), spare_(width) {
    std::iota(spare_.begin(), spare_.end(), 0);
  }

  [[nodiscard]] const std::vector<std::size_t>& spare() const { return spare_; }

  [[nodiscard]] Names absent(Names names) const {
    std::erase_if(names, [&](const std::string& name) {
      return std::ranges::contains(headings_, lower_case(name), lower_case);
    });
    return names;
  }

  // In any letter case, unless one has it exactly.
  std::optional<std::size_t> claim(const std::string& name) {
    const bool exact = std::ranges::contains(headings_, name);
    const auto matches = [&](std::size_t column) {
      return !headings_.empty() &&
             (exact ? headings_[column] == name : lower_case(headings_[column]) == lower_case(name));
    };
    if (std::ranges::count_if(spare_, matches) > 1)
      refuse("{}: two columns are headed '{}'. Remove or rename one.", source_, name);
    return claim_if(matches);
  }

  template <class Matches>
  std::optional<std::size_t> claim_if(const Matches& matches) {
    const auto found = std::ranges::find_if(spare_, matches);
    if (found == spare_.end()) return std::nullopt;
    const std::size_t column = *found;
    spare_.erase(found);
    return column;
  }

  // None if there is no header, or only pandas' column numbers.
  [[nodiscard]] Names names_of(const std::vector<std::size_t>& columns) const {
    Names names;
    if (std::ranges::all_of(
            columns, [&](std::size_t c) { return headings_.empty() || headings_[c] == text("{}", c); }))
      return names;
    for (const std::size_t column : columns) names.push_back(headings_[column]);
    return names;
  }

 private:
  const Names& headings_;
  const std::string& source_;
  std::vector<std::size_t> spare_;
};

// The names by which the inputs' columns are to be found, or none if they go by position.
Names deciding_names(const Header& header, const Names& headings, const std::string& source,
                     const WantedColumns& wanted) {
  if (!wanted.chosen.empty()) {
    if (!wanted.allows(wanted.chosen.size())) {
      refuse("{}: name one for each of the {} inputs.", spelt::option("columns", joined(wanted.chosen, ",")),
             wanted.inputs.size());
    }
    return wanted.chosen;
  }
  for (const Names* names : {&wanted.kept, &wanted.inputs}) {
    if (!names->empty() && header.absent(*names).empty()) return *names;
  }
  if (const Names absent = header.absent(wanted.inputs); absent.size() < wanted.inputs.size()) {
    refuse(
        "{}: the header names some inputs but not {}. It reads: {}. Rename the columns, or choose them with "
        "{}.",
        source, joined(absent), joined(headings), spelt::option("columns"));
  }
  return {};
}

std::size_t claim_input(Header& header, const std::string& name, const Names& headings,
                        const std::string& source) {
  std::optional<std::size_t> column = header.claim(name);
  if (!column) column = header.claim_if([&](std::size_t one) { return name == text("{}", one + 1); });
  if (column) return *column;
  refuse("{}: there is no column '{}', or it is named twice. {}", source, name,
         headings.empty() ? "Without a header, columns go by their numbers, from 1."
                          : suggestion(name, headings));
}

bool tell_apart(const Names& names) {
  const std::set distinct(names.begin(), names.end());
  return distinct.size() == names.size() && !distinct.contains("");
}

}  // namespace

Names WantedColumns::headings() const {
  Names all{"label", "tolerance"};
  for (const Names* names : {&chosen, &kept, &inputs}) all.insert(all.end(), names->begin(), names->end());
  return all;
}

Columns find_columns(const Names& header, const std::vector<bool>& words, const std::string& source,
                     const std::string& place, const WantedColumns& wanted, const Control& control) {
  Header headings(header, words.size(), source);
  const std::vector<std::size_t>& spare = headings.spare();
  const std::size_t inputs = wanted.inputs.size();
  const Names names = deciding_names(headings, header, source, wanted);
  Columns columns;
  for (const std::string& name : names) columns.inputs.push_back(claim_input(headings, name, header, source));
  columns.label = headings.claim("label");
  columns.tolerance = headings.claim("tolerance");
  if (names.empty()) {
    // One column of words beside the inputs can only be the labels.
    const auto is_word = [&](std::size_t column) { return words[column]; };
    if (!columns.label && !spare.empty() && wanted.allows(spare.size() - 1) &&
        std::ranges::count_if(spare, is_word) == 1)
      columns.label = headings.claim_if(is_word);
    if (const Names found = headings.names_of(spare); !wanted.kept.empty() && !found.empty()) {
      refuse(
          "{}: the bank was stored from the columns {}, and these are {}. Rename them, or choose them in "
          "that order with {}.",
          source, joined(wanted.kept), joined(found), spelt::option("columns"));
    }
    if (!wanted.allows(spare.size())) {
      refuse("{}: there are {} columns of values, but {} inputs: {}.{}", place, spare.size(), inputs,
             joined(wanted.inputs),
             spare.size() > inputs
                 ? text(" Choose a column for each with {}. A new bank with {} takes them all.",
                        spelt::option("columns"), spelt::enabled("scale"))
                 : "");
    }
    columns.inputs = spare;
  } else if (const Names ignored = headings.names_of(spare); wanted.chosen.empty() && !ignored.empty()) {
    control.note(text("{}: ignoring the columns {}", source, joined(ignored)));
  }
  if (Names own = headings.names_of(columns.inputs); names != wanted.inputs && tell_apart(own))
    columns.names = std::move(own);
  return columns;
}

}  // namespace weightscape

#include "host/study/affine.hpp"

#include <cmath>
#include <optional>

#include "host/formula/parser.hpp"
#include "host/formula/tokens.hpp"

namespace weightscape {
namespace {

template <class Change>
Affine changed(Affine affine, const Change& change) {
  affine.constant = change(affine.constant);
  for (auto& [name, coefficient] : affine.terms) coefficient = change(coefficient);
  return affine;
}

Affine scaled(Affine affine, double factor) {
  return changed(std::move(affine), [&](double value) { return value * factor; });
}

Affine sum(Affine first, const Affine& second) {
  first.constant += second.constant;
  for (const auto& [name, coefficient] : second.terms) first.terms[name] += coefficient;
  return first;
}

std::optional<Affine> operate(const Node& node, const Affine& a, const Affine& b) {
  if (node.op == Op::add) return sum(a, b);
  if (node.op == Op::subtract) return sum(a, scaled(b, -1));
  if (node.op == Op::negate) return scaled(a, -1);
  if (node.op == Op::multiply && b.is_constant()) return scaled(a, b.constant);
  if (node.op == Op::multiply && a.is_constant()) return scaled(b, a.constant);
  if (node.op == Op::divide && b.is_constant())
    return changed(a, [&](double value) { return value / b.constant; });
  return std::nullopt;
}

std::optional<Affine> as_affine(const Expression& expression) {
  const Formula& formula = expression.formula;
  std::vector<Affine> values(formula.nodes().size());
  for (const int place : formula.needed_by(std::array{expression.root})) {
    const Node& node = formula[place];
    if (node.op == Op::number) {
      values[place].constant = node.number;
    } else if (node.op == Op::parameter) {
      values[place].terms[formula.parameters()[node.index]] = 1;
    } else if (const auto value =
                   operate(node, values[node.operands[0]], values[std::max(0, node.operands[1])])) {
      values[place] = *value;
    } else {
      return std::nullopt;
    }
  }
  return values[expression.root];
}

}  // namespace

Names Affine::parameters() const {
  Names names = rest ? rest->formula.parameters() : Names();
  for (const auto& [name, coefficient] : terms) names.push_back(name);
  return names;
}

bool Affine::operator==(const Affine& other) const {
  return constant == other.constant && terms == other.terms &&
         (rest && other.rest ? rest->text == other.rest->text : rest == other.rest);
}

Affine parse_affine(std::string_view source, const Names& parameters) {
  Expression expression = parse_expression(source, parameters);
  const std::optional<Affine> affine = as_affine(expression);
  if (!affine) return {0, {}, std::make_shared<const Expression>(std::move(expression))};
  return changed(*affine, [&](double value) {
    if (!std::isfinite(value)) refuse_at(source, 0, "it is not finite");
    return value + 0.0;  // no negative zero
  });
}

std::string to_text(const Affine& affine) {
  if (affine.rest && affine.constant == 0 && affine.terms.empty()) return affine.rest->text;
  std::string result = affine.constant != 0 || affine.terms.empty() ? text("{}", affine.constant) : "";
  for (const auto& [name, coefficient] : affine.terms) {
    if (coefficient < 0) {
      result += result.empty() ? "-" : " - ";
    } else if (!result.empty()) {
      result += " + ";
    }
    result += std::abs(coefficient) == 1 ? name : text("{}*{}", std::abs(coefficient), name);
  }
  return affine.rest ? text("{} + ({})", result, affine.rest->text) : result;
}

}  // namespace weightscape

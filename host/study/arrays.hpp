#pragma once

// A study's arrays, written in place or kept in CSV files.

#include "host/error.hpp"
#include "host/study/document.hpp"
#include "host/study/study.hpp"

namespace weightscape {

template <class Value>
struct Matrix {
  std::size_t rows = 0, columns = 0;
  std::vector<Value> values;  // row by row

  [[nodiscard]] bool is_line() const { return rows == 1 || columns == 1; }
};

// What parse makes of the entry's text. A mistake in that gets the entry's place.
template <class Parse>
auto parse_word(const Entry& entry, const Parse& parse) {
  const std::string word = entry.word();
  try {
    return parse(word);
  } catch (const InputError& error) {
    entry.fail(error.what());
  }
}

// Reads numbers that may depend on the declared parameters, and records in `places` where each is first used.
class AffineReader {
 public:
  AffineReader(Names declared, std::map<std::string, std::string>& places)
      : declared_(std::move(declared)), places_(places) {}

  [[nodiscard]] const Names& declared() const { return declared_; }
  void note_use(const Names& parameters, const std::string& place);

  Affine one(const Entry& entry);
  // A square one, if size is 0. Otherwise one value, `size` of them in a line, or `size` x `size`.
  Matrix<Affine> array(const Entry& entry, std::size_t size);
  // One value for all neurons, or one for each.
  Affines per_neuron(const Entry& entry, std::size_t size);

 private:
  Affine parse(std::string_view expression, const std::string& place);
  Matrix<Affine> from_file(const Entry& entry, std::size_t size);

  Names declared_;
  std::map<std::string, std::string>& places_;
};

// A flat list is one column. If rows is not 0, it settles whether a file's first row is a header.
Matrix<double> read_numbers(const Entry& entry, std::size_t rows = 0);
std::vector<double> read_list(const Entry& entry);

}  // namespace weightscape

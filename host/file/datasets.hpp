#pragma once

#include "host/file/layout.hpp"

namespace weightscape {

using Shape = std::vector<std::int64_t>;

struct DatasetInfo {
  Type type = Type::float64;
  Shape shape;
  Names dimensions;  // of its attached scales
  bool is_scale = false;
  std::optional<std::int64_t> offset;  // in the file, if its values lie there as they do in memory

  [[nodiscard]] std::int64_t size() const { return product(shape); }
};

// Named arrays to be read, in a file or in memory. Faults in them are InputErrors.
class Datasets {
 public:
  virtual ~Datasets() = default;

  [[nodiscard]] virtual const std::string& name() const = 0;  // for messages
  [[nodiscard]] virtual Names datasets() const = 0;
  [[nodiscard]] virtual bool has(const std::string& dataset) const = 0;
  [[nodiscard]] virtual DatasetInfo info(const std::string& dataset) const = 0;
  // Those that are one number or one text. The root is "/".
  [[nodiscard]] virtual Attributes attributes(const std::string& object) const = 0;

  // Values in storage order, converted to the type. Integer labels may be read as text.
  [[nodiscard]] Column read(const std::string& dataset, Type type, Range range) const;

  template <class T>
  [[nodiscard]] std::vector<T> read(const std::string& dataset, std::optional<Range> range = {}) const {
    const auto type = static_cast<Type>(Column(std::vector<T>()).index());
    return std::get<std::vector<T>>(read(dataset, type, range ? *range : Range{0, info(dataset).size()}));
  }

 private:
  // It need not convert between numbers and text.
  [[nodiscard]] virtual Column read_values(const std::string& dataset, Type type, Range range) const = 0;
};

}  // namespace weightscape

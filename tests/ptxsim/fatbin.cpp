#include "tests/ptxsim/fatbin.hpp"

#include <dlfcn.h>
#include <elf.h>

#include <cstring>

namespace ptxsim {
namespace {

template <class T>
T at(const char* data, std::size_t offset) {
  T value;
  std::memcpy(static_cast<void*>(&value), data + offset, sizeof value);
  return value;
}

template <class Function>
Function* borrow(const char* library, const char* name) {
  void* handle = dlopen(library, RTLD_NOW);
  if (handle == nullptr) fail(cudaErrorNotSupported, "this fat binary needs ", library);
  return reinterpret_cast<Function*>(dlsym(handle, name));
}

// One image of a fat binary.
struct Entry {
  const char* start = nullptr;

  [[nodiscard]] bool is_ptx() const { return at<std::uint16_t>(start, 0) == 1; }
  [[nodiscard]] bool is_machine_code() const { return at<std::uint16_t>(start, 0) == 2; }
  [[nodiscard]] int capability() const { return start == nullptr ? 0 : at<int>(start, 28); }
  [[nodiscard]] const char* payload() const { return start + at<u32>(start, 4); }
  [[nodiscard]] const char* end() const { return payload() + at<u64>(start, 8); }

  [[nodiscard]] std::string contents() const {
    const u32 packed = at<u32>(start, 16);
    if (packed == 0) return {payload(), end()};
    std::string plain(at<u64>(start, 56), '\0');
    const std::size_t made =
        at<u32>(payload(), 0) == 0xfd2fb528
            ? borrow<std::size_t(void*, std::size_t, const void*, std::size_t)>(
                  "libzstd.so.1", "ZSTD_decompress")(plain.data(), plain.size(), payload(), packed)
            : borrow<int(const char*, char*, int, int)>("liblz4.so.1", "LZ4_decompress_safe")(
                  payload(), plain.data(), static_cast<int>(packed), static_cast<int>(plain.size()));
    if (made != plain.size()) fail(cudaErrorInvalidKernelImage, "a fat binary does not decompress");
    return plain;
  }
};

// The section .nv.info is a list of records, of which one kind pairs a symbol with its registers.
std::map<std::string, int> register_counts(const std::string& cubin) {
  constexpr std::uint8_t sized_record = 4, register_count = 0x2f;
  const char* elf = cubin.data();
  const auto header = at<Elf64_Ehdr>(elf, 0);
  const auto section = [&](std::size_t i) {
    return at<Elf64_Shdr>(elf, header.e_shoff + i * header.e_shentsize);
  };
  std::map<std::string, int> counts;
  for (std::size_t i = 0; i < header.e_shnum; ++i) {
    const Elf64_Shdr info = section(i);
    if (std::string_view(elf + section(header.e_shstrndx).sh_offset + info.sh_name) != ".nv.info") continue;
    const Elf64_Shdr symbols = section(info.sh_link);
    for (std::size_t p = info.sh_offset; p < info.sh_offset + info.sh_size;) {
      if (elf[p] == sized_record && elf[p + 1] == register_count) {
        const auto symbol = at<Elf64_Sym>(elf, symbols.sh_offset + at<u32>(elf, p + 4) * sizeof(Elf64_Sym));
        counts[elf + section(symbols.sh_link).sh_offset + symbol.st_name] = at<int>(elf, p + 8);
      }
      p += 4 + (elf[p] == sized_record ? at<std::uint16_t>(elf, p + 2) : 0);
    }
  }
  return counts;
}

}  // namespace

Image read_image(const void* data, int capability) {
  const char* bytes = static_cast<const char*>(data);
  if (at<u32>(bytes, 0) == 0x466243b1) bytes = at<const char*>(bytes, 8);  // nvcc's wrapper
  if (std::memcmp(bytes, ELFMAG, SELFMAG) == 0)
    fail(cudaErrorNotSupported, "machine code cannot be run, only PTX");
  if (at<u32>(bytes, 0) != 0xba55ed50) return {std::make_shared<std::string>(bytes), {}};
  const char* first = bytes + at<std::uint16_t>(bytes, 6);
  Entry ptx, machine;
  for (Entry entry{first}; entry.start < first + at<u64>(bytes, 8); entry = {entry.end()}) {
    if (entry.capability() > capability) continue;
    if (entry.is_ptx() && entry.capability() > ptx.capability()) ptx = entry;
    if (entry.is_machine_code() && entry.capability() / 10 == capability / 10 &&
        entry.capability() > machine.capability())
      machine = entry;
  }
  Image image;
  if (ptx.start != nullptr) image.ptx = std::make_shared<std::string>(ptx.contents().c_str());
  if (machine.start != nullptr) image.registers = register_counts(machine.contents());
  if (machine.start != nullptr && !image.ptx)
    fail(cudaErrorNotSupported, "the fat binary has no PTX for this card");
  return image;
}

}  // namespace ptxsim
